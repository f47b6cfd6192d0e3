import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import type { Message, ToolOutput } from '../../diagnostics/record/messages.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import { deepFreeze } from '../../values/copy.js';
import { answerIn } from '../model/answer-text.js';
import type { Answer } from './answer.js';
import type { Conversation } from './read-conversation.js';
import { messagesOfTurn, resultPart, type Turn, type TurnCall } from './turn.js';

/** A change that a step makes to the run's state, apart from the record. */
export type Change =
  /** The latest completion asks for these calls. `objection`: why its text was withdrawn. */
  | { readonly type: 'turn'; readonly calls: readonly TurnCall[]; readonly objection?: string | undefined }
  /** The latest completion asks for no calls. `typed`: the agent has an output schema. */
  | ({ readonly type: 'answer'; readonly typed?: boolean } & Pick<Answer, 'cutOff' | 'called'>)
  | { readonly type: 'message'; readonly message: Message }
  /** `schema` is set if it has a key such as `constructor`. A restored copy must hide that inherited member again. */
  | { readonly type: 'output'; readonly value: unknown; readonly schema?: JsonSchema | undefined }
  | { readonly type: 'cause'; readonly value: unknown }
  /** A call of the turn has ended. The turn ends with its last call. */
  | { readonly type: 'result'; readonly index: number; readonly output: ToolOutput }
  /** A call of the turn waits until the run resumes. */
  | ({ readonly type: 'wait'; readonly index: number } & Pick<TurnCall, 'approvalId' | 'input' | 'subRun'>);

/** A run's state. Only `apply` changes it, so the same changes give the same state in any process. */
export class RunState {
  readonly log: RunLog;
  /** The conversation up to the open turn. */
  readonly messages: Message[];
  turn: Turn | undefined;
  answer: Answer | undefined;
  output: unknown;
  /** The error behind the latest failure. It becomes the `RunError`'s `cause` if the run ends there. */
  cause: unknown;

  constructor(log: RunLog, { messages, turn }: Conversation) {
    this.log = log;
    this.messages = messages;
    this.turn = turn;
  }

  /** The conversation, including the open turn and its results so far. */
  get conversation(): Message[] {
    return this.messages.concat(this.turn ? messagesOfTurn(this.turn) : []);
  }

  /** One of the turn's calls that has no result yet. */
  callAt(index: number): TurnCall {
    const call = this.turn?.calls[index];
    if (!call || call.result) throw new Error(`The run "${this.log.head.runId}" has no open call ${index}.`);
    return call;
  }

  apply(change: Change): void {
    switch (change.type) {
      case 'turn':
        this.turn = { reply: this.#reply().message, calls: [...change.calls], objection: change.objection };
        break;
      case 'answer': {
        const { message, sequence } = this.#reply();
        // Providers refuse a conversation that holds an empty message.
        if (message.content.length > 0) this.messages.push(message);
        this.answer = { sequence, text: answerIn(message, change.typed), cutOff: change.cutOff, called: change.called };
        break;
      }
      case 'message':
        this.messages.push(deepFreeze(change.message));
        break;
      case 'output':
      case 'cause':
        this[change.type] = change.value;
        break;
      case 'result':
        this.changeCall(change.index, { result: resultPart(this.callAt(change.index), change.output) });
        this.#endTurn(this.turn as Turn);
        break;
      case 'wait': {
        const call = this.callAt(change.index);
        const { approvalId = call.approvalId, input = call.input, subRun = call.subRun } = change;
        this.changeCall(change.index, { approvalId, input, subRun });
        break;
      }
      default:
        throw new TypeError(`It has a change of the type "${(change as Change).type}". Upgrade onrecord.`);
    }
  }

  protected changeCall(index: number, changed: Partial<TurnCall>): void {
    (this.turn as Turn).calls[index] = Object.assign({}, this.callAt(index), changed);
  }

  #reply(): { message: Message; sequence: number } {
    const last = this.log.completions.at(-1)?.value;
    if (!last?.response) throw new TypeError('It refers to a reply that is missing.');
    return { message: last.response, sequence: last.sequence };
  }

  #endTurn(turn: Turn): void {
    if (turn.calls.findLast(({ result }) => !result)) return;
    this.messages.push(...messagesOfTurn(turn));
    this.log.settleCompletion();
    this.turn = undefined;
  }
}
