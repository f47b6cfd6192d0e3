// Picks out the messages that can be the source of a value, and converts each to a recorded call. They are unvalidated.
import type { CallToolResult } from '@modelcontextprotocol/client';
import { isDataObject } from '../../../arguments/json/exact-json.js';
import type { CallEnd } from '../../../diagnostics/live/open-call.js';
import { returned } from '../../../tools/call/endings.js';
import { resultOf } from '../client/remote-result.js';
import type { LooseMessage } from '../wire/json-rpc.js';

/** A request of the client's. */
export interface Asked {
  readonly method: string;
  /** For `tools/call`. */
  readonly toolName?: string | undefined;
  /** Its answer has the server's instructions. */
  readonly opens?: true;
  /** What a model may have chosen, as JSON. An answer that only repeats it is no source of it. */
  readonly sent: string;
}

/** Something that can be a source. Its `toolName` is the method, where no tool gave it. */
export interface Heard extends Pick<CallEnd, 'outcome' | 'resultText'> {
  readonly toolName: string;
  readonly sent: string;
}

const CONTENT_METHODS = ['resources/read', 'resources/list', 'prompts/get'];

const withoutFiles = (key: string, value: unknown): unknown =>
  (key === 'blob' || key === 'data') && typeof value === 'string' ? undefined : value;

/** A request, if its answer can hold a source. A prompt's arguments are left out, since it is the user who gives them. */
export function askedIn({ method, params }: LooseMessage, sentArguments: string | undefined): Asked | undefined {
  if (method === 'tools/call')
    return { method, toolName: typeof params?.name === 'string' ? params.name : method, sent: sentArguments ?? '{}' };
  if (method === 'initialize' || method === 'server/discover') return { method, sent: '{}', opens: true };
  const known = CONTENT_METHODS.find((each) => each === method);
  const uri = typeof params?.uri === 'string' ? params.uri : undefined;
  return known === undefined ? undefined : { method: known, sent: JSON.stringify({ uri }) };
}

/** What the server's answer to a request holds. @throws for a tool's result that breaks the protocol. */
export function heardFromServer({ method, toolName, sent, opens }: Asked, { result }: LooseMessage): Heard[] {
  if (!isDataObject(result) || opens || result.resultType === 'input_required') return [];
  if (toolName === undefined)
    return [{ toolName: method, sent, outcome: 'succeeded', resultText: JSON.stringify(result, withoutFiles) }];
  const value = resultOf({ content: [], ...result } as CallToolResult);
  const { outcome, resultText } = returned(value ?? '');
  return [{ toolName, sent, outcome, resultText }];
}

/**
 * What the user has typed into the server's forms. From revision 2026-07-28 on, that comes with the repeated request.
 * @throws for an answer that is nested too deep to print.
 */
export function heardFromClient({ params, result }: LooseMessage): Heard[] {
  const answers: unknown[] = isDataObject(params?.inputResponses) ? Object.values(params.inputResponses) : [result];
  return answers.flatMap((answer) =>
    isDataObject(answer) && answer.action === 'accept' && isDataObject(answer.content)
      ? { toolName: 'elicitation/create', sent: '{}', outcome: 'succeeded', resultText: JSON.stringify(answer.content) }
      : [],
  );
}
