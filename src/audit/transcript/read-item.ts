// The items of OpenAI's Responses API that are not messages. The Agents SDK's items differ in a few names.
import { resultOf, textOfContent } from './content-text.js';
import { type Fields, isFields, loggedText } from './logged-json.js';
import { CONVERT, shown, type Transcript, type TranscriptCall, Unreadable } from './transcript.js';

const INERT =
  /^(?:mcp_list_tools|configuration_update|reasoning_deadline|current_time_reminder|compaction|compaction_trigger)$/;
const CALL = /_call$|^program$/;
const OUTPUT = /_output$|_call_result$/;

/** The calls that a provider has asked about and that were approved. An `mcp_call` repeats such a call, with its result. */
const approved = new WeakMap<Transcript, Map<unknown, TranscriptCall | undefined>>();

/** Each built-in tool has its own word for its arguments. */
function argumentsOf({ arguments: args, action, actions, operation, input, code, queries }: Fields): unknown {
  return args ?? action ?? operation ?? { input, code, queries, actions };
}

function readCall(item: Fields, type: string, transcript: Transcript): void {
  const { call_id = item.callId, id, status, error, output, outputs, results } = item;
  const isNamed = /^(?:function|custom_tool|mcp|hosted_tool)_call$/.test(type);
  const name = isNamed ? item.name : type.replace(/_call$/, '');
  const hosted = !isNamed || type === 'hosted_tool_call';
  const call =
    approved.get(transcript)?.get(item.approval_request_id) ??
    transcript.call({ id: call_id ?? id, name, args: argumentsOf(item), hosted });
  // A call with a `call_id` is answered by an item of its own. Any other holds its result.
  if (call_id || type === 'function_call' || /^(?:in_progress|incomplete|\w+ing)$/.test(String(status))) return;
  const sources = (item.action as Fields | undefined)?.sources;
  transcript.end(call, resultOf(error || (output ?? outputs ?? results ?? sources), item, Boolean(error)));
}

function readOutput(item: Fields, type: string, transcript: Transcript): void {
  const { call_id = item.callId, id, name, output = item.result ?? item.tools } = item;
  const exits: unknown[] = type === 'shell_call_output' && Array.isArray(output) ? output : [];
  const failed = exits.some(
    (command) => isFields(command) && isFields(command.outcome) && command.outcome.exit_code !== 0,
  );
  transcript.answer(
    type === 'local_shell_call_output' ? (call_id ?? id) : call_id,
    name,
    resultOf(output, item, failed),
  );
}

/**
 * Adds an item to the transcript.
 * @throws Unreadable for one of an unknown type, since it may be a call.
 */
export function readItem(item: Fields, transcript: Transcript): void {
  const type = loggedText(item.type);
  if (type === 'reasoning') {
    const parts = [item.summary, item.content].find((each) => Array.isArray(each) && each.length > 0);
    transcript.think(textOfContent(parts));
  } else if (type === 'mcp_approval_request') {
    transcript.call({ id: item.id, name: item.name, args: item.arguments });
    transcript.ask(item.id, item.id);
  } else if (type === 'mcp_approval_response') {
    const call = transcript.decide(item.approval_request_id, item.approve);
    approved.set(transcript, (approved.get(transcript) ?? new Map()).set(item.approval_request_id, call));
  } else if (type === 'item_reference')
    throw new Unreadable('only refers to an item that OpenAI keeps. Log the item itself');
  else if (OUTPUT.test(type)) readOutput(item, type, transcript);
  else if (CALL.test(type)) readCall(item, type, transcript);
  else if (!INERT.test(type)) throw new Unreadable(`has no role, and its type ${shown(type)} is not known. ${CONVERT}`);
}
