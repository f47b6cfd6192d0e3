// The SDK's tools run their Zod schema themselves, and report its refusal just as they do a failure of their function.
import type { CallEnd } from '../../diagnostics/live/open-call.js';
import { refused } from '../../tools/call/endings.js';
import { nameOf } from '../../values/read-safely.js';

const ON_PARSED = 'openai.agents.functionToolParsedInputCallback';
const DEFAULT_WORDS = 'An error occurred while running the tool. Please try again.';
const REASON = "Its arguments break a rule of the tool's schema. Change them and call again.";

/**
 * Listens in on the hook that a tool calls between parsing its input and running its function.
 * @returns Whether it is certain that the tool has not got that far. Without the hook, it never is.
 */
export function watchParsing(details: object = {}): () => boolean {
  const key = Object.getOwnPropertySymbols(details).find(({ description }) => description === ON_PARSED);
  if (!key) return () => false;
  const hook = Reflect.get(details, key) as ((input: unknown) => void) | undefined;
  let parsed = false;
  const listening = Reflect.set(details, key, (input: unknown) => {
    parsed = true;
    hook?.(input);
  });
  return () => listening && !parsed;
}

/** Whether a tool with no `errorFunction` threw over its input. The SDK does not export the class. */
export function isInputError(error: unknown): boolean {
  return error instanceof Error && nameOf(error) === 'InvalidToolInputError';
}

/** Marks a call whose input Zod rejected as `refused`. Text from a custom `errorFunction` is kept. */
export function rejectedInput(end: CallEnd): CallEnd {
  const refusal = refused('arguments', REASON);
  return end.result === DEFAULT_WORDS ? refusal : { ...refusal, ...end, outcome: 'refused' };
}
