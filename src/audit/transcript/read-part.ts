// The parts of a message that are not plain words: Anthropic's blocks, and the AI SDK's model parts and UI parts.
import { denial, resultOf, textOfContent } from './content-text.js';
import { type Fields, isFields, loggedText } from './logged-json.js';
import { CONVERT, shown, type Transcript, type TranscriptResult, Unreadable } from './transcript.js';

type PartReader = (part: Fields, transcript: Transcript) => void;

/** Parts that hold no call, no result, and no words of the user's or the model's. */
const INERT =
  /^(?:data-.*|source(?:-url|-document)?|custom|reasoning-file|redacted[-_](?:thinking|reasoning)|container_upload|tool_(?:addition|removal)|mcp_tool_listing|fallback)$/;

/** The parts that a message with the role `tool` can be made of. */
export const ANSWERING_PART = /^(?:tool[-_]result|tool-approval-response)$/;

function readToolUse({ type, id, name, input }: Fields, transcript: Transcript): void {
  transcript.call({ id, name, args: input, hosted: type === 'server_tool_use' });
}

function readToolResult(block: Fields, transcript: Transcript): void {
  const { type, tool_use_id, content } = block;
  const failed = type !== 'tool_result' && isFields(content) && String(content.type).endsWith('_error');
  transcript.answer(tool_use_id, undefined, resultOf(content, block, failed));
}

function modelResult(part: Fields): TranscriptResult {
  // Before version 5, the AI SDK kept the bare value as `result`.
  const { output = part.result } = part;
  if (!isFields(output)) return resultOf(output, part);
  const { type, value, reason } = output;
  if (type === 'execution-denied') return denial(reason);
  if (type === 'content') return resultOf(value, part);
  if (!/^(?:error-)?(?:text|json)$/.test(String(type)) || !('value' in output)) return resultOf(output, part);
  return resultOf(loggedText(value), part, String(type).startsWith('error'));
}

/** A UI part holds a call with its approval and its result. */
function readUiTool(part: Fields, name: unknown, transcript: Transcript): void {
  const { toolCallId: id, state, approval, providerExecuted, output = part.result } = part;
  // The model has not finished writing it, so an id in it may be cut off.
  if (state === 'input-streaming' || state === 'partial-call') return;
  const args = part.input ?? part.rawInput ?? part.args;
  const call = transcript.call({ id, name, args, hosted: providerExecuted === true });
  const decision = isFields(approval) ? approval : {};
  if (state === 'output-available' || state === 'result') {
    if (part.preliminary !== true) call.result = resultOf(loggedText(output ?? ''), {});
  } else if (state === 'output-error') call.result = resultOf(part.errorText, {}, true);
  else if (state === 'output-denied' || decision.approved === false) call.result = denial(decision.reason);
  else if (state === 'approval-requested') call.approval = 'waits';
  else if (state !== 'input-available' && state !== 'approval-responded' && state !== 'call')
    throw new Unreadable(`has a call in the unknown state ${shown(state)}`);
}

const READERS: Readonly<Record<string, PartReader>> = {
  thinking: ({ thinking }, transcript) => transcript.think(textOfContent(thinking)),
  reasoning: ({ text, reasoning }, transcript) => transcript.think(textOfContent(text ?? reasoning)),
  compaction: ({ content }, transcript) => transcript.summary(textOfContent(content)),
  'step-start': (_, transcript) => transcript.endReply(),
  'steering-message': ({ parts }, transcript) => transcript.say('user', textOfContent(parts)),
  'tool-call': ({ toolCallId: id, toolName: name, input, args, providerExecuted }, transcript) =>
    transcript.call({ id, name, args: input ?? args, hosted: providerExecuted === true }),
  'tool-result': (part, transcript) => transcript.answer(part.toolCallId, part.toolName, modelResult(part)),
  'tool-approval-request': ({ approvalId, toolCallId }, transcript) => transcript.ask(approvalId, toolCallId),
  'tool-approval-response': ({ approvalId, approved }, transcript) => transcript.decide(approvalId, approved),
};

/**
 * Adds a part to the transcript.
 * @throws Unreadable for one of an unknown type, since it may be a call.
 */
export function readPart(part: unknown, transcript: Transcript): void {
  if (!isFields(part) || typeof part.type !== 'string')
    throw new Unreadable(`has a part with no type: ${shown(part)}. ${CONVERT}`);
  const { type, toolInvocation } = part;
  // A UI part is named for its tool, which may be called `call` or `result`.
  if (type.startsWith('tool-') && 'state' in part) readUiTool(part, type.slice('tool-'.length), transcript);
  else if (type === 'dynamic-tool') readUiTool(part, part.toolName, transcript);
  else if (isFields(toolInvocation)) readUiTool(toolInvocation, toolInvocation.toolName, transcript);
  else if (Object.hasOwn(READERS, type)) READERS[type]?.(part, transcript);
  else if (/(?:^|_)tool_use$/.test(type)) readToolUse(part, transcript);
  else if (/(?:^|_)tool_result$/.test(type)) readToolResult(part, transcript);
  else if (!INERT.test(type))
    throw new Unreadable(`has a part of the type ${shown(type)}, in no known form. ${CONVERT}`);
}
