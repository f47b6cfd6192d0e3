// onrecord with both default checks on. They look at every call and every text, and find nothing to refuse.
import assert from 'node:assert/strict';
import { requireEvidence, requireSource } from 'onrecord';
import * as plain from './onrecord.mjs';

export { createTools } from './onrecord.mjs';

export function createAgent(workload) {
  const options = { checks: { '*': requireSource() }, checkAnswer: requireEvidence() };
  const agent = plain.createAgent(workload, { options });
  return {
    ...agent,
    outcome(result) {
      assert(result.diagnostics.toolCalls.every((call) => call.check.verdict === 'accepted'));
      return agent.outcome(result);
    },
  };
}
