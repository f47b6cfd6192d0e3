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

/** One owner's conversation. It holds nothing itself, so any number of handles, in any process, see the same chat. */
export interface Chat {
  readonly ownerId: string;
  readonly chatId: string;
  /**
   * Adds the input to the conversation, and runs the agent on it, once any other run has ended. It resolves when all is
   * saved. Rejects as `agent.run` does, or with a `ConversationError`.
   */
  run<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    input: RunInput,
    ...[options]: ChatOptions<RunOptions<NoInfer<Context>>, NoInfer<Context>>
  ): Promise<RunResult<OutputOf<OutputSchema>>>;
  /** Goes on with no new input: with `approvals` after a pause, or after a run that failed or was interrupted. */
  run<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    ...[options]: ChatOptions<RunOptions<NoInfer<Context>>, NoInfer<Context>>
  ): Promise<RunResult<OutputOf<OutputSchema>>>;
  /** The same run as `run`, with its events as they happen. */
  stream<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    input: RunInput,
    ...[options]: ChatOptions<StreamOptions<NoInfer<Context>>, NoInfer<Context>>
  ): AgentStream<OutputOf<OutputSchema>>;
  /** Goes on with no new input, as `run` does. */
  stream<Context, OutputSchema extends Schema | undefined>(
    agent: Agent<Context, OutputSchema>,
    ...[options]: ChatOptions<StreamOptions<NoInfer<Context>>, NoInfer<Context>>
  ): AgentStream<OutputOf<OutputSchema>>;
  /** The calls that wait for a decision. Those that have expired are left out. */
  pendingApprovals(): Promise<WaitingApproval[]>;
  /** The conversation as the model is sent it, as far as it has been saved. */
  messages(): Promise<Message[]>;
  /** The records of its runs, oldest first, with their typed values. The last may still be running. */
  history(): Promise<RunDiagnostics[]>;
  /** Removes the conversation for good, once any run has ended. Its id can be used again. */
  delete(): Promise<void>;
}

/** Gives the request to run, from the conversation as it stands. It may be asked many times, and throws to refuse. */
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

  /** Reads from the conversation as it stands. */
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
