import type { Agent, OptionsFor, OutputOf } from '../agent/agent.js';
import { type Blueprint, blueprintOf } from '../agent/blueprint.js';
import type { AgentStream, RunInput, RunOptions, RunResult, StreamOptions } from '../agent/options.js';
import { limitsFor, RUN_KEYS } from '../agent/run/limits.js';
import { type StartedRun, startRun } from '../agent/run/start-run.js';
import { RunError } from '../agent/run-error.js';
import { streamRun } from '../agent/stream.js';
import type { Schema } from '../arguments/decoder.js';
import type { RunObserver } from '../diagnostics/live/events.js';
import { currentRun, inScope } from '../diagnostics/live/scope.js';
import type { Message } from '../diagnostics/record/messages.js';
import { metadataFrom } from '../diagnostics/record/metadata.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { Cancellation } from '../tools/call/cancellation.js';
import { checkKeys } from '../values/check-options.js';
import { copyJson } from '../values/copy.js';
import type { ChatRequest } from './chat-entries.js';
import { keyOf } from './chat-ids.js';
import type { ChatLogs } from './chat-logs.js';
import type { ChatState } from './chat-state.js';
import { ConversationError } from './conversation-error.js';
import { admit, readRequest } from './read-request.js';
import { summaryNow } from './recover.js';
import { RunKeeper } from './run-keeper.js';
import { type WaitingApproval, waitingIn } from './summary.js';

/** A run's options. The conversation gives `history` itself. */
type ChatOptions<Options, Context> = OptionsFor<Omit<Options, 'history'>, Context>;

/**
 * A handle to one chat. Its state is in the database, so all handles with the same ids, in any process, see the same
 * chat.
 */
export interface Chat {
  /** The owner's id, as passed to `chats.get`. */
  readonly ownerId: string;
  /** The chat's id, as passed to `chats.get`. */
  readonly chatId: string;
  /**
   * Adds `input` to the chat and runs the agent. Pass only the new input: the chat supplies the earlier messages and
   * the `history`. It waits for any other run of this chat to end, and resolves once the result is saved.
   * Rejects as `agent.run` does, or with a `ConversationError`.
   */
  run<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    input: RunInput,
    ...[options]: ChatOptions<RunOptions<NoInfer<Context>>, NoInfer<Context>>
  ): Promise<RunResult<OutputOf<OutputSchema>>>;
  /**
   * Continues the chat with no new input. After a pause, pass the decisions as `{ approvals }`. After a failed or
   * interrupted run, no decisions are needed. `context` is not stored, so pass the owner's context again.
   * Rejects as `agent.run` does, or with a `ConversationError`, such as `already_decided` or `nothing_to_do`.
   */
  run<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    ...[options]: ChatOptions<RunOptions<NoInfer<Context>>, NoInfer<Context>>
  ): Promise<RunResult<OutputOf<OutputSchema>>>;
  /** Like `run`, but streams the run's events as they happen. */
  stream<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    input: RunInput,
    ...[options]: ChatOptions<StreamOptions<NoInfer<Context>>, NoInfer<Context>>
  ): AgentStream<OutputOf<OutputSchema>>;
  /** Continues the chat with no new input, like `run`, and streams the run's events. */
  stream<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    ...[options]: ChatOptions<StreamOptions<NoInfer<Context>>, NoInfer<Context>>
  ): AgentStream<OutputOf<OutputSchema>>;
  /** Lists the calls that wait for approval, except those that have expired. */
  pendingApprovals(): Promise<WaitingApproval[]>;
  /**
   * Returns the saved messages, as the model is sent them. They include the checks' feedback and refused answers, so
   * don't show them to a user as they are.
   */
  messages(): Promise<Message[]>;
  /** Returns the records of the chat's runs, oldest first, with typed values. The last run may still be in progress. */
  history(): Promise<RunDiagnostics[]>;
  /** Permanently deletes the chat, after waiting for any run to end. Its id can be used again. */
  delete(): Promise<void>;
}

/** Builds the request from the chat's current state, or throws to refuse it. It may be called several times. */
export type RequestFor = (state: ChatState) => ChatRequest;

const { history: _, ...CHAT_KEYS } = RUN_KEYS;

/** @throws TypeError or RangeError for a mistake, before the conversation is touched. */
function checkedBlueprint(agent: object, options: StreamOptions): Blueprint {
  const blueprint = typeof agent === 'object' && agent ? blueprintOf(agent) : undefined;
  if (!blueprint) throw new TypeError("A conversation's run takes an Agent first: chat.run(agent, 'Hello.').");
  checkKeys("A conversation's run", options as Omit<StreamOptions, 'history'>, CHAT_KEYS, 'strict');
  limitsFor(blueprint, options);
  metadataFrom(options.metadata);
  return blueprint;
}

function readArguments([first, second]: readonly unknown[]): [RequestFor, StreamOptions] {
  const optionsAlone = second === undefined && typeof first === 'object' && first !== null && !Array.isArray(first);
  const options = ((optionsAlone ? first : second) ?? {}) as StreamOptions;
  const request = readRequest(optionsAlone ? undefined : (first as RunInput | undefined), options.approvals);
  return [() => request, options];
}

/** A `Chat`, with what `chatRoute` needs besides. */
export class ChatHandle implements Chat {
  readonly ownerId: string;
  readonly chatId: string;
  readonly #logs: ChatLogs;
  readonly #key: string;

  constructor(logs: ChatLogs, ownerId: string, chatId: string) {
    this.#key = keyOf(ownerId, chatId);
    this.#logs = logs;
    this.ownerId = ownerId;
    this.chatId = chatId;
  }

  async run(agent: object, ...request: unknown[]): Promise<never> {
    return (await this.#start(agent, ...readArguments(request)).result) as never;
  }

  stream(agent: object, ...request: unknown[]): AgentStream<never> {
    return this.streamFor(agent, ...readArguments(request)) as AgentStream<never>;
  }

  /** Like `stream`, for a request that depends on the conversation. */
  streamFor(agent: object, requestFor: RequestFor, options: StreamOptions): AgentStream<unknown> {
    return streamRun((observer) => this.#start(agent, requestFor, options, observer), options);
  }

  /** Reads from the chat's current state. */
  read<T>(pick: (state: ChatState) => T): Promise<T> {
    return this.#logs.use(this.#key, async (log) => pick(await log.read()));
  }

  pendingApprovals(): Promise<WaitingApproval[]> {
    return this.read((state) => waitingIn(summaryNow(state)));
  }

  messages(): Promise<Message[]> {
    return this.read(({ messages }) => copyJson(messages));
  }

  history(): Promise<RunDiagnostics[]> {
    return this.read(({ allRuns }) => allRuns.map(({ record }) => record));
  }

  delete(): Promise<void> {
    return this.#logs.use(this.#key, (log) => log.delete());
  }

  #start(agent: object, requestFor: RequestFor, options: StreamOptions, stream?: RunObserver): StartedRun {
    const blueprint = checkedBlueprint(agent, options);
    const { leaseMs, approvalExpiryMs } = this.#logs.settings;
    const cancellation = Cancellation.following([options.signal], true);
    const result = this.#logs.use(this.#key, async (log) => {
      const { lease, admitted: request } = await log.claim((state) => admit(state, requestFor(state)), cancellation);
      const { messages, runs } = lease.state;
      const abort = (error: unknown): void => cancellation.abort(error);
      const keeper = new RunKeeper({ lease, request, leaseMs, approvalExpiryMs, abort });
      const chat = {
        conversation: Object.freeze({ ownerId: this.ownerId, chatId: this.chatId }),
        history: Object.freeze(runs.map(({ record }) => record)),
        keeper,
      };
      const approvals = Object.fromEntries(
        request.decisions.map(({ via: _via, ...given }) => [given.approvalId, given]),
      );
      const given = { ...options, signal: cancellation.signal, approvals } as RunOptions;
      const start = async (): Promise<RunResult<unknown>> =>
        startRun(blueprint, messages.concat(request.said), given, { stream, chat }).result;
      // A conversation's run is never part of another, even where a tool starts it.
      const [ending] = await Promise.allSettled([currentRun() ? inScope(undefined, start) : start()]);
      const failure = await keeper.end();
      const ended: unknown = ending.status === 'fulfilled' ? ending.value : ending.reason;
      if (failure && (ending.status === 'fulfilled' || ended instanceof RunError)) {
        const { diagnostics } = ended as RunResult<unknown> | RunError;
        throw new ConversationError(failure.code, failure.message, { cause: failure.cause, diagnostics });
      }
      if (ending.status === 'rejected') throw ended;
      return ending.value;
    });
    return { result: result.finally(() => cancellation.dispose()), cancellation };
  }
}
