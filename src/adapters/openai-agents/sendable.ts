import type { AgentInputItem, ModelRequest, protocol } from '@openai/agents';
import { familyOf } from '../../agent/dialects/model-family.js';
import { type Showing, showingImagesTo } from '../../agent/dialects/result-files.js';
import { isBlank, standIn } from '../../agent/dialects/sendable.js';
import type { ToolOutputPart } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { wellFormed } from '../../values/well-formed.js';
import { modelBehind } from './reply-reader.js';

type Result = protocol.FunctionCallResultItem;
type Piece = protocol.ToolCallStructuredOutput;

const DATA_URL = /^data:([^;,]+)[^,]*;base64,/;
const CHAT = { provider: 'openai.chat', modelId: '' };

/** A piece of a result in the record's terms. A file that the provider holds has no content. */
function partOf(piece: Piece): ToolOutputPart {
  if (piece.type === 'input_text') return { type: 'text', text: piece.text };
  const isImage = piece.type === 'input_image';
  const given = isImage ? piece.image : piece.file;
  const content = typeof given === 'object' ? ('url' in given ? given.url : undefined) : given;
  const [prefix = '', mediaType = isImage ? 'image/*' : 'file'] = DATA_URL.exec(content ?? '') ?? [];
  if (content && !prefix && URL.canParse(content)) return { type: 'file-url', url: content, mediaType };
  const data = { type: 'data', data: content?.slice(prefix.length) as string } as const;
  return { type: 'file', data, mediaType, filename: isImage || piece.filename === 'file' ? undefined : piece.filename };
}

/** A result with text in the place of each file that would not reach the model. */
function withFilesShown(result: Result, showing: Showing): Result {
  const { output: pieces, callId: toolCallId, name: toolName } = result;
  if (!Array.isArray(pieces) || pieces.every(({ type }) => type === 'input_text')) return result;
  const value = pieces.map(partOf);
  const { output } = showing.result(
    { type: 'tool-result', toolCallId, toolName, output: { type: 'content', value } },
    value,
  );
  if (output.type === 'text') return { ...result, output: { type: 'text', text: output.value } };
  const shown = output.type === 'content' ? output.value : value;
  // `aisdk()` joins the texts with nothing between them.
  const pieceAt = (piece: Piece, index: number): Piece => {
    const part = shown[index];
    return part !== value[index] && part?.type === 'text' ? { type: 'input_text', text: `\n${part.text}\n` } : piece;
  };
  return { ...result, output: pieces.map(pieceAt) };
}

function attachmentsOf(showing: Showing): AgentInputItem {
  const content = showing.attachments.splice(0).map((part) => {
    if (part.type === 'text') return { type: 'input_text', text: part.text } as const;
    const { data, mediaType } = part as { data: string | { data: string }; mediaType: string };
    return {
      type: 'input_image',
      image: typeof data === 'string' ? data : `data:${mediaType};base64,${data.data}`,
    } as const;
  });
  return { role: 'user', content };
}

function withContent(result: Result): Result {
  const pieces = [result.output].flat();
  const texts = pieces.map((piece) => (typeof piece === 'string' ? piece : 'text' in piece ? piece.text : undefined));
  if (!texts.every((text) => text !== undefined && isBlank(text))) return result;
  return { ...result, output: { type: 'text', text: standIn(texts.join('')) } };
}

/** OpenAI's item id and Gemini's signature can sit on a blank text, and must go back. */
function isNeedlessBlank(item: AgentInputItem): boolean {
  if (!('role' in item) || item.role !== 'assistant' || !Array.isArray(item.content)) return false;
  const blank = item.content.every((part) => part.type === 'output_text' && isBlank(part.text));
  return blank && !/openai|gemini/.test(familyOf(modelBehind([item])));
}

/**
 * A request without what providers refuse, and without the files that the SDK would drop in silence. Its Chat Completions
 * model sends no file of a result, and `aisdk()` only images. That one is also asked for the provider's own events.
 * @param className That of the SDK's model, which is all that it tells of itself.
 */
export function sendable(
  request: ModelRequest,
  className: string,
): { request: ModelRequest; warnings: readonly CompletionWarning[] } {
  const { input: given, systemInstructions, tools, handoffs } = request;
  const ofAiSdk = className === 'AiSdkModel';
  const items = typeof given === 'string' ? [] : given;
  const model = ofAiSdk ? modelBehind(items.toReversed()) : className === 'OpenAIChatCompletionsModel' && CHAT;
  const showing = model && showingImagesTo(model);
  const input: AgentInputItem[] = [];
  for (const [index, item] of items.entries()) {
    if (item.type === 'function_call_result') input.push(withContent(showing ? withFilesShown(item, showing) : item));
    else if (!model || !isNeedlessBlank(item)) input.push(item);
    if (showing && showing.attachments.length > 0 && items[index + 1]?.type !== 'function_call_result')
      input.push(attachmentsOf(showing));
  }
  const providerData = { includeRawChunks: true, ...request.modelSettings.providerData };
  return {
    request: {
      ...request,
      ...wellFormed({ input: typeof given === 'string' ? given : input, systemInstructions, tools, handoffs }),
      ...(ofAiSdk && { modelSettings: { ...request.modelSettings, providerData } }),
    },
    warnings: showing ? showing.warnings : [],
  };
}
