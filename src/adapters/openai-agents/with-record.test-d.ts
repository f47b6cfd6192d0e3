import { Agent, run } from '@openai/agents';
import { requireEvidence, requireSource } from 'onrecord';
import { withRecord } from 'onrecord/openai-agents';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

const plain = new Agent({ name: 'plain' });
const typed = new Agent({ name: 'typed', outputType: z.object({ total: z.number() }) });

// An answer check is given what the run's `finalOutput` will be.
await withRecord(() => run(plain, 'Go.'), {
  checks: { '*': requireSource() },
  readOnly: { git: ({ command }: { command: string }) => command === 'status' },
  checkAnswer: [requireEvidence(), (answer) => void expectTypeOf(answer).toEqualTypeOf<string>()],
});
await withRecord(() => run(typed, 'Go.', { stream: true }), {
  checkAnswer: (answer) => void expectTypeOf(answer).toEqualTypeOf<{ total: number }>(),
});
