import { isDeepStrictEqual } from 'node:util';
import { type Message, type MessagePart, partsOf } from '../diagnostics/record/messages.js';
import type { ToolCallDiagnostics } from '../diagnostics/record/types.js';
import { outputOf } from '../tools/call/endings.js';
import { compareValues, type Mismatch, type Tidy } from './differences.js';

/** Approval parts are kept in the messages, but never sent to a model. */
const isSent = ({ type }: MessagePart): boolean => !type.startsWith('tool-approval');

function asSent(message: Message): Omit<Message, 'content'> & { content: MessagePart[] } {
  return { ...message, content: partsOf(message).filter(isSent) };
}

/** Compares a replayed run's requests with the recorded ones. */
export class RequestComparison {
  /** Each recorded call with its replay, by the call's id. Some providers use an id more than once. */
  readonly #calls = new Map<string, (readonly ToolCallDiagnostics[])[]>();
  /** A request mostly repeats the one before, so each pair of messages is compared once. */
  readonly #compared = new WeakMap<Message, Message>();

  /** Takes note of a call whose ending has been compared. */
  callEnded(recorded: ToolCallDiagnostics, replayed: ToolCallDiagnostics): void {
    this.#calls.set(recorded.id, [...(this.#calls.get(recorded.id) ?? []), [recorded, replayed]]);
  }

  /** How two requests differ. */
  *compare(recorded: readonly Message[], replayed: readonly Message[], tidy: Tidy | undefined): Generator<Mismatch> {
    for (let index = 0; index < Math.max(recorded.length, replayed.length); index++) {
      const [was, is] = [recorded[index], replayed[index]];
      if (was && is && this.#compared.get(was) === is) continue;
      if (was && is) this.#compared.set(was, is);
      const [before, now] = [was && asSent(was), is && asSent(is)];
      if (before && now) now.content = now.content.map((part, at) => this.#unlessCompared(before.content[at], part));
      yield* compareValues(`request[${index}]`, before, now, tidy);
    }
  }

  /** Skips a tool result that both requests pass on unchanged, because it was already compared when its call ended. */
  #unlessCompared(was: MessagePart | undefined, is: MessagePart): MessagePart {
    if (was?.type !== 'tool-result' || is.type !== 'tool-result') return is;
    const outputs = [was.output, is.output];
    const passedOn = this.#calls.get(was.toolCallId)?.some((pair) => isDeepStrictEqual(pair.map(outputOf), outputs));
    return passedOn ? { ...is, output: was.output } : is;
  }
}
