// Who said what, and what tools answered. It comes from the record, and from the messages for what is not on record.
import { requestOf } from '../../diagnostics/record/entries.js';
import { isFeedback, READ_RESULT } from '../../diagnostics/record/feedback.js';
import {
  type Message,
  partsOf,
  type ToolCallPart,
  type ToolResultPart,
  textOf,
} from '../../diagnostics/record/messages.js';
import { lastMessageOf, lengthOf, messagesOf, type RequestLink } from '../../diagnostics/record/request-chain.js';
import type { Arguments, ChatCompletionDiagnostics, ToolOutcome } from '../../diagnostics/record/types.js';
import { describeParts } from '../../tools/content.js';
import { isRead } from '../../tools/spec.js';
import { toPlainText } from '../../values/plain-json.js';
import { CallIndex, type PlacedCall } from './call-index.js';
import { resultTextOf } from './leaves.js';
import { isNamedAsRead } from './names.js';
import type { Trail, TrailIndex, TrailRun } from './trail.js';

interface Told {
  readonly run: TrailRun;
  readonly text: string;
  /** It may pass on what a model wrote, as a sub-agent's task or a summary does. */
  readonly secondHand: boolean;
}

/** Somebody's words. A model's include the arguments of its calls. `turn`: the user's words that the model now answers. */
export interface Said extends Told {
  readonly kind: 'user' | 'instructions' | 'model' | 'turn';
}

/** A call with its result as `text`. `messages`: it is not on record. */
export interface Answered extends Told {
  readonly kind: 'result' | 'messages';
  readonly toolName: string;
  readonly toolCallId: string;
  /** The arguments as the model sent them. */
  readonly sent: unknown;
  readonly outcome: ToolOutcome;
  readonly readOnly: boolean;
  /** Its result is a sub-agent's answer. */
  readonly delegates: boolean;
  readonly sequence: number | undefined;
  readonly placed: PlacedCall | undefined;
}

export type Happening = Said | Answered;

function textOfOutput({ output }: ToolResultPart): string {
  if (output?.type === 'content') return describeParts(output.value);
  return output && 'value' in output ? toPlainText(output.value) : '';
}

/** The messages of a run's input, without those that it takes over from the input before. */
function addedTo(before: RequestLink | undefined, input: RequestLink): readonly Message[] {
  if (before && input.base?.parts === before.parts) return input.parts.filter((part) => 'role' in part);
  const messages = messagesOf(input);
  const length = before ? lengthOf(before) : 0;
  const goesOn = before && JSON.stringify(lastMessageOf(before)) === JSON.stringify(messages[length - 1]);
  return goesOn ? messages.slice(length) : messages;
}

/** A conversation as a list of what was said and answered, each once. */
export class Story implements TrailIndex {
  readonly happenings: Happening[] = [];
  readonly #trail: Trail;
  /** The messages' texts and results so far, since each run and request repeats those before it. */
  readonly #seen = new Set<string>();
  readonly #onRecord = new Set<string>();
  readonly #asked = new Map<string, ToolCallPart>();
  /** The position of each provider-run call's result that was read from a reply, by the call's id. */
  readonly #fromReplies = new Map<string, number>();
  /** How many messages each run's latest request had. */
  readonly #requestLengths = new Map<TrailRun, number>();
  #lastInput: RequestLink | undefined;
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    const calls = this.#trail.index(CallIndex);
    for (const { run, entry } of this.#trail.items.slice(this.#read)) {
      if (!entry) this.#start(run);
      else if ('toolName' in entry) this.#call(calls.placed(entry) as PlacedCall);
      else this.#completion(entry, run);
      this.#read++;
    }
  }

  #start(run: TrailRun): void {
    const { input, instructions, parentRunId } = run;
    if (instructions) this.#say('instructions', instructions, run, false);
    const before = parentRunId === null ? this.#lastInput : undefined;
    for (const message of addedTo(before, input)) this.#message(message, run, parentRunId !== null);
    if (parentRunId === null) this.#lastInput = input;
    if (parentRunId === null) this.#noteTurn(lastMessageOf(input), run);
  }

  /** What a user says for the second time still starts a turn. */
  #noteTurn(message: Message | undefined, run: TrailRun): void {
    if (message?.role === 'user' && !isFeedback(textOf(message)))
      this.happenings.push({ kind: 'turn', text: textOf(message), run, secondHand: false });
  }

  #completion(completion: ChatCompletionDiagnostics, run: TrailRun): void {
    const parts = requestOf(completion)?.parts ?? [];
    const before = this.#requestLengths.get(run);
    const [first] = parts;
    const appends = Array.isArray(first) && first[0] === 0 && first[1] === before;
    // A request that rewrites the conversation may hold a summary of it.
    const secondHand = run.parentRunId !== null || (before !== undefined && !appends);
    let length = 0;
    for (const part of parts) {
      length += 'role' in part ? 1 : part[1] - part[0];
      if (!('role' in part)) continue;
      // The run's own replies and calls are read from its record.
      if (part.role !== 'assistant' || before === undefined) this.#message(part, run, secondHand);
    }
    this.#requestLengths.set(run, length);
    const last = parts.at(-1);
    if (appends && !secondHand && last && 'role' in last) this.#noteTurn(last, run);
    // A host that keeps the conversation itself gives a run the new message alone, and the first request has the rest.
    if (before === undefined && !secondHand && parts.some((part) => 'role' in part && part.role !== 'system'))
      this.#noteTurn(lastMessageOf(requestOf(completion)), run);
    if (completion.response) this.#message(completion.response, run, false, completion.sequence);
  }

  /** @param sequence For a reply on record. The results in it are those of tools that the provider ran. */
  #message(message: Message, run: TrailRun, secondHand: boolean, sequence?: number): void {
    for (const part of partsOf(message)) {
      if (part.type === 'tool-result') this.#result(part, run, sequence);
      else if (part.type === 'tool-call') {
        this.#asked.set(part.toolCallId, part);
        this.#say('model', toPlainText(part.input), run, false);
      } else if (part.type === 'text' || part.type === 'reasoning') {
        const kind = this.#speakerOf(message, part.text, run);
        if (kind) this.#say(kind, part.text, run, secondHand);
      }
    }
  }

  #speakerOf({ role }: Message, text: string, run: TrailRun): Said['kind'] | undefined {
    if (role !== 'user') return role === 'system' ? 'instructions' : 'model';
    if (isFeedback(text)) return undefined;
    if (run.parentSequence === null) return 'user';
    // Without the run above, there is no telling what of a sub-agent's task its model wrote.
    return this.#trail.run(run.parentRunId) ? 'instructions' : 'model';
  }

  #say(kind: Said['kind'], text: string, run: TrailRun, secondHand: boolean): void {
    if (kind === 'model' || this.#isNew(`${kind} ${secondHand} ${text}`))
      this.happenings.push({ kind, text, run, secondHand });
  }

  #isNew(key: string): boolean {
    return this.#seen.size < this.#seen.add(key).size;
  }

  #result(part: ToolResultPart, run: TrailRun, sequence: number | undefined): void {
    const { toolCallId, toolName, output } = part;
    if (toolName === READ_RESULT || this.#onRecord.has(`${toolName} ${toolCallId}`)) return;
    const text = textOfOutput(part);
    if (!this.#isNew(`${toolName} ${toolCallId} ${text}`)) return;
    const sent = this.#asked.get(toolCallId)?.input;
    const tool = this.#trail.tool(toolName);
    if (sequence !== undefined) this.#fromReplies.set(toolCallId, this.happenings.length);
    this.happenings.push({
      kind: sequence === undefined ? 'messages' : 'result',
      run,
      text,
      secondHand: false,
      toolName,
      toolCallId,
      sent,
      outcome:
        output?.type === 'execution-denied' ? 'refused' : output?.type?.startsWith('error') ? 'failed' : 'succeeded',
      readOnly: tool ? isRead(tool, sent as Arguments | undefined) : sequence !== undefined || isNamedAsRead(toolName),
      delegates: tool?.below !== undefined,
      sequence,
      placed: undefined,
    });
  }

  #call(placed: PlacedCall): void {
    const { call, run, hasSubRuns, delegates } = placed;
    const { toolName, id: toolCallId, outcome, sequence } = call;
    this.#onRecord.add(`${toolName} ${toolCallId}`);
    // The provider's call comes after the reply that holds it. Older records and hosts have only the reply.
    const place = call.providerExecuted ? this.#fromReplies.get(toolCallId) : undefined;
    if (place !== undefined) this.#fromReplies.delete(toolCallId);
    this.happenings[place ?? this.happenings.length] = {
      kind: 'result',
      run,
      text: resultTextOf(call),
      secondHand: hasSubRuns,
      toolName,
      toolCallId,
      sent: call.originalArguments ?? call.arguments ?? call.rawArguments,
      outcome,
      readOnly: call.readOnly === true,
      delegates,
      sequence,
      placed,
    };
  }
}
