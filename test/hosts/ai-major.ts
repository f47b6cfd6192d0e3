/** What ai 6 and ai 7 spell differently, so that one test serves both. vitest.config.ts says which is in use. */
import { test } from 'vitest';

export const IS_AI_6 = process.env.ONRECORD_TEST_AI === '6';

/** For a test of `toolApproval`, which ai 6 does not have. */
export const testOfToolApproval = test.skipIf(IS_AI_6);

/** The packages of Google and Bedrock are installed for ai 7 alone. Without files, its specification only adds to that of ai 6. */
export const forHost = (model) => (IS_AI_6 ? Object.assign(model, { specificationVersion: 'v3' }) : model);

const NAMES_IN_6 = {
  instructions: 'system',
  runtimeContext: 'experimental_context',
  repairToolCall: 'experimental_repairToolCall',
  telemetry: 'experimental_telemetry',
  onStart: 'experimental_onStart',
  onEnd: 'onFinish',
};

/** Options that are written for ai 7, under the names that this major has for them. */
export function spelled(options) {
  if (!IS_AI_6) return options;
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [NAMES_IN_6[key] ?? key, value]));
}

/** The messages that a call adds to the conversation. */
export const addedBy = async (result) => (IS_AI_6 ? (await result.response).messages : result.responseMessages);

/** The parts of `streamText`'s result. */
export const streamOf = (result) => (IS_AI_6 ? result.fullStream : result.stream);

/** The approval requests that a call ended with. */
export const requestsOf = async (result) =>
  (await result.steps).at(-1).content.filter((part) => part.type === 'tool-approval-request' && !part.isAutomatic);
