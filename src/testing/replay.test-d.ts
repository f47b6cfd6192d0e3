import { Agent, shape, type ToolContext, tool } from 'onrecord';
import { replay, scriptedModel, testTool } from 'onrecord/testing';
import { expectTypeOf } from 'vitest';

const who = tool({
  name: 'who',
  parameters: shape.object({ id: shape.int32() }),
  execute: (_args, { context }: ToolContext<{ user: string }>) => ({ user: context.user }),
});
const model = scriptedModel([]);
const context = { user: 'ada' };

const call = await testTool(who, { id: 1 }, { context });
if (call.succeeded) expectTypeOf(call.result).toEqualTypeOf<{ user: string }>();

await replay('', new Agent({ name: 'plain', model }));
await replay('', new Agent({ name: 'typed', model, tools: [who], output: shape.int32() }), { context });
await replay('', { who }, { context, stub: [who] });
// @ts-expect-error: the tool needs a user.
await replay('', [who], { context: { tenant: 1 } });
