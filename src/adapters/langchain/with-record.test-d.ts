import { createAgent } from 'langchain';
import { requireEvidence, requireSource } from 'onrecord';
import { withRecord } from 'onrecord/langchain';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

// An answer check is given the text, or the agent's `structuredResponse`.
withRecord(createAgent({ model: 'openai:gpt-5' }), {
  checks: { '*': requireSource() },
  checkAnswer: [requireEvidence(), (answer) => void expectTypeOf(answer).toEqualTypeOf<string>()],
});
withRecord(createAgent({ model: 'openai:gpt-5', responseFormat: z.object({ total: z.number() }) }), {
  checkAnswer: (answer) => void expectTypeOf(answer).toEqualTypeOf<{ total: number }>(),
});
