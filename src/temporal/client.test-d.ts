import { Agent, type Decimal, type LanguageModel, shape } from 'onrecord';
import type { DurableClient } from 'onrecord/temporal';
import { expectTypeOf } from 'vitest';

declare const runs: DurableClient;
declare const model: LanguageModel;

const typed = new Agent({ name: 'typed', model, output: shape.object({ total: shape.decimal() }) });
expectTypeOf((await (await runs.start(typed, 'Go.')).result()).output.total).toEqualTypeOf<Decimal>();
expectTypeOf((await (await runs.start('named', 'Go.')).result()).output).toEqualTypeOf<string>();
expectTypeOf((await (await runs.attach<number>('id')).result()).output).toEqualTypeOf<number>();

const forTenant = new Agent<{ tenant: bigint }>({ name: 'forTenant', model });
await runs.start(forTenant, 'Go.', { context: { tenant: 1n } });
// @ts-expect-error Its tools need a context.
await runs.start(forTenant, 'Go.');
// @ts-expect-error The context has another type.
await runs.start(forTenant, 'Go.', { context: { tenant: 'one' } });
// @ts-expect-error A signal can't reach a worker.
await runs.start(typed, 'Go.', { signal: AbortSignal.abort() });
