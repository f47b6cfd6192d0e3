import type { FinishReason, ProviderMetadata, UIMessageChunk } from 'ai';
import type { RunResult } from '../../agent/options.js';
import type { RunEvent } from '../../diagnostics/live/events.js';
import { fileOf, type ResolvedFile } from '../../diagnostics/record/files.js';
import {
  isToolCall,
  type Message,
  type MessagePart,
  partsOf,
  type ToolCallPart,
} from '../../diagnostics/record/messages.js';
import type { ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { isToolContent } from '../../tools/content.js';
import { identityOf } from '../../values/identity.js';
import { besideDenial } from './ai-6/client.js';
import { isAi6 } from './major.js';
import { decisionsIn } from './messages.js';
import { clientOutputOf } from './own-tools.js';

type TextKind = 'text' | 'reasoning';

interface StreamedText {
  readonly type: TextKind;
  readonly id: string;
  text: string;
}

const FINISH_REASONS = ['stop', 'length', 'content-filter', 'tool-calls', 'error'];

function metadataOf(part: MessagePart | undefined): { providerMetadata?: ProviderMetadata } {
  const options = part && 'providerOptions' in part ? part.providerOptions : undefined;
  return options ? { providerMetadata: options as ProviderMetadata } : {};
}

/** A file as a UI message holds it. */
export function urlOf(file: ResolvedFile): string {
  return file.url ?? `data:${file.mediaType};base64,${file.base64}`;
}

function isText(part: MessagePart): part is Extract<MessagePart, { type: TextKind }> {
  return part.type === 'text' || part.type === 'reasoning';
}

function hasSubRun({ providerOptions }: ToolCallPart): boolean {
  return providerOptions?.onrecord !== undefined;
}

function inputChunk(part: ToolCallPart): UIMessageChunk {
  const { toolCallId, toolName, input, providerExecuted } = part;
  const where = providerExecuted ? { providerExecuted } : {};
  return { type: 'tool-input-available', toolCallId, toolName, input, ...where, ...metadataOf(part) };
}

function outputChunk(call: ToolCallDiagnostics): Extract<UIMessageChunk, { toolCallId: string }> {
  const { id: toolCallId, succeeded, result, resultText, providerExecuted } = call;
  // The provider's other calls have had their outputs from its reply.
  if (providerExecuted)
    return { type: 'tool-output-error', toolCallId, errorText: call.errorMessage ?? '', providerExecuted };
  if (!succeeded) return { type: 'tool-output-error', toolCallId, errorText: resultText };
  // The client sends an output back for the model to read, and as JSON an image would be megabytes of text.
  const output = result === undefined || isToolContent(result) ? resultText : clientOutputOf({ result, resultText });
  return { type: 'tool-output-available', toolCallId, output };
}

/**
 * A part can't have both an output and a denial, as a sub-agent's call would after a denial inside it. So the denial
 * is replaced by an automatic approval, under an id that decides nothing.
 */
function outputAfterDenial(call: ToolCallDiagnostics, input: unknown): UIMessageChunk[] {
  if (isAi6()) return besideDenial(call.toolName, input, outputChunk(call));
  const toolCallId = call.id;
  const approvalId = `ended-${toolCallId}`;
  return [
    { type: 'tool-approval-request', approvalId, toolCallId, isAutomatic: true },
    { type: 'tool-approval-response', approvalId, approved: true },
    outputChunk(call),
  ];
}

/** Turns the events of one run into the AI SDK's UI chunks, from which a client rebuilds the same messages. */
export class UIChunks {
  readonly #sendReasoning: boolean;
  /** The calls that the client has a part for and no output, with the input that it has. */
  readonly #calls = new Map<string, unknown>();
  /** The sub-agents' calls that go on after a denial inside them. */
  #goingOn: string[] = [];
  #runId: string | undefined;
  #inStep = false;
  #streamed: StreamedText[] = [];
  /** The parts of the latest reply. */
  #parts: readonly MessagePart[] = [];
  /** The outputs and errors that have been sent for the latest reply's calls. */
  #ends: UIMessageChunk[] = [];
  #ids = 0;

  constructor(sendReasoning: boolean) {
    this.#sendReasoning = sendReasoning;
  }

  of(event: RunEvent): UIMessageChunk[] {
    this.#runId ??= event.runId;
    if (event.runId !== this.#runId) return [];
    switch (event.type) {
      case 'run-start':
        return [{ type: 'start' }, ...this.resume(event.diagnostics.inputMessages)];
      case 'completion-start': {
        const finished = this.finishStep();
        this.#inStep = true;
        return [...finished, { type: 'start-step' }];
      }
      case 'text-delta':
        return this.#delta('text', event.text);
      case 'reasoning-delta':
        return this.#sendReasoning ? this.#delta('reasoning', event.text) : [];
      case 'completion-end':
        return event.completion.succeeded && event.completion.response
          ? this.#reply(event.completion.response)
          : this.#reset();
      case 'answer-withdrawn': {
        if (!event.besideCalls) return this.#reset();
        if (event.text === '') return [];
        const standing = this.#parts.filter((part) => part.type !== 'text').flatMap((part) => this.#whole(part));
        // At a `stopWhen` the text is withdrawn after the calls have ended.
        return [...this.#reset(), ...standing, ...this.#ends];
      }
      case 'tool-progress': {
        const { id: toolCallId, toolName, done, total, message } = event;
        // It is not kept in the message, which a client may validate, or send back for the model to read.
        return [{ type: 'data-tool-progress', data: { toolCallId, toolName, done, total, message }, transient: true }];
      }
      case 'tool-call-end': {
        const { id } = event.call;
        const input = this.#calls.get(id);
        if ((event.call.providerExecuted && event.call.outcome !== 'unknown') || !this.#calls.delete(id)) return [];
        const chunks = this.#goingOn.includes(id) ? outputAfterDenial(event.call, input) : [outputChunk(event.call)];
        this.#ends.push(...chunks);
        return chunks;
      }
      default:
        return [];
    }
  }

  /** The last chunks. A call that waits gets the input that its approval covers, which only the messages hold. */
  ofResult({ messages, pendingApprovals, finishReason }: RunResult<unknown>): UIMessageChunk[] {
    const reply = messages.findLast((message) => message.role === 'assistant');
    const changed = (reply ? partsOf(reply) : [])
      .filter(isToolCall)
      .filter(({ toolCallId: id }) => this.#calls.has(id))
      .filter((call) => hasSubRun(call) || identityOf(this.#calls.get(call.toolCallId)) !== identityOf(call.input));
    // A client keeps one approval for a call, so those of a sub-agent are asked for one after another.
    const requests = pendingApprovals
      .filter(({ toolCallId }) => this.#calls.delete(toolCallId))
      .map(({ approvalId, toolCallId }): UIMessageChunk => ({ type: 'tool-approval-request', approvalId, toolCallId }));
    const reason = (FINISH_REASONS.includes(finishReason ?? '') ? finishReason : 'other') as FinishReason;
    return [...changed.map(inputChunk), ...requests, ...this.finishStep(), { type: 'finish', finishReason: reason }];
  }

  /** A step stays open until the next begins, since its answer can still be withdrawn. */
  finishStep(): UIMessageChunk[] {
    const chunks: UIMessageChunk[] = this.#inStep ? [{ type: 'finish-step' }] : [];
    this.#inStep = false;
    return chunks;
  }

  /** A conversation that does not end with the user's words goes on in the message that the client has open. */
  protected resume(messages: readonly Message[]): UIMessageChunk[] {
    const reply = messages.findLast((message) => message.role !== 'tool');
    if (reply?.role !== 'assistant') return [];
    const calls = partsOf(reply).filter(isToolCall);
    for (const call of calls) this.#calls.set(call.toolCallId, call.input);
    const denied = decisionsIn(messages).flatMap(({ id, approved, done }) => (approved || done ? [] : id));
    this.#goingOn = denied.filter((id) => calls.some((call) => call.toolCallId === id && hasSubRun(call)));
    return denied
      .filter((id) => !this.#goingOn.includes(id) && this.#calls.delete(id))
      .map((toolCallId) => ({ type: 'tool-output-denied', toolCallId }));
  }

  #delta(type: TextKind, delta: string): UIMessageChunk[] {
    const last = this.#streamed.at(-1);
    const part = last?.type === type ? last : { type, id: String(this.#ids++), text: '' };
    const chunk: UIMessageChunk = { type: `${type}-delta`, id: part.id, delta };
    part.text += delta;
    if (part === last) return [chunk];
    this.#streamed.push(part);
    return [{ type: `${type}-start`, id: part.id }, chunk];
  }

  #reset(): UIMessageChunk[] {
    this.#streamed = [];
    return [{ type: 'reset-step' }];
  }

  /**
   * Providers want a reply back part by part, each with its signature. Deltas do not show where parts end, so if
   * what was streamed is not how the reply begins, the step is written again.
   */
  #reply(reply: Message): UIMessageChunk[] {
    const parts = partsOf(reply).filter((part) => this.#sendReasoning || !part.type.startsWith('reasoning'));
    const streamed = this.#streamed;
    this.#parts = parts;
    this.#ends = [];
    this.#streamed = [];
    const fits = streamed.every(({ type, text }, index) => {
      const part = parts[index];
      return part !== undefined && isText(part) && part.type === type && part.text === text;
    });
    if (!fits) return [{ type: 'reset-step' }, ...parts.flatMap((part) => this.#whole(part))];
    return [
      ...streamed.map(
        ({ type, id }, index): UIMessageChunk => ({ type: `${type}-end`, id, ...metadataOf(parts[index]) }),
      ),
      ...parts.slice(streamed.length).flatMap((part) => this.#whole(part)),
    ];
  }

  #whole(part: MessagePart): UIMessageChunk[] {
    switch (part.type) {
      case 'text':
      case 'reasoning': {
        const id = String(this.#ids++);
        return [
          { type: `${part.type}-start`, id },
          { type: `${part.type}-delta`, id, delta: part.text },
          { type: `${part.type}-end`, id, ...metadataOf(part) },
        ];
      }
      case 'tool-call':
        this.#calls.set(part.toolCallId, part.input);
        return [inputChunk(part)];
      case 'tool-result': {
        const { toolCallId, output } = part;
        if (!this.#calls.delete(toolCallId) || !('value' in output)) return [];
        const common = { toolCallId, providerExecuted: true, ...metadataOf(part) };
        return output.type === 'error-json'
          ? [{ type: 'tool-output-error', errorText: JSON.stringify(output.value), ...common }]
          : [{ type: 'tool-output-available', output: output.value, ...common }];
      }
      case 'file':
      case 'reasoning-file': {
        const file = fileOf({ ...part, type: 'file' });
        return [{ type: part.type, url: urlOf(file), mediaType: file.mediaType, ...metadataOf(part) }];
      }
      case 'custom':
        return [{ type: 'custom', kind: part.kind, ...metadataOf(part) }];
      default:
        return [];
    }
  }
}
