import type { PriceTable } from '../live/prices.js';
import { addCosts, costAddedBy, INTERRUPTED_COST, NO_COST, type RunCost } from './cost.js';
import type { RUN_PROGRESS, RUN_START } from './fields.js';
import { addTokens, NO_TOKENS, type TokenUsage } from './tokens.js';
import type { Arguments, ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from './types.js';
import { runsIn } from './walk-runs.js';

/** What is fixed when a run starts. */
export type RunHead = Pick<RunDiagnostics, keyof typeof RUN_START>;

/** What changes a few times in a run. Each change is logged whole. */
export interface RunProgress extends Pick<RunDiagnostics, Exclude<keyof typeof RUN_PROGRESS, 'completedAt'>> {
  /** Null while the run goes on. */
  readonly completedAt: number | null;
}

/** What a run shares with its sub-agents. */
export interface RunTree {
  /** The next sequence to reserve. */
  sequence: number;
  /** Counts the changes to all logs in the tree, so that one number identifies the moment of a snapshot. */
  tick: number;
  /** Every completion and call in the tree, in the order logged, so that an index can read only the new entries. */
  entries: LoggedEntry[];
  /** Where checks keep their indexes. Copies of a tree share it. */
  readonly indexes: { byRun?: Map<string, unknown> };
}

/** What checks can know about a tool without a call of it. */
export interface OfferedTool {
  readonly declaredName: string | null;
  readonly readOnly: boolean | ((args: Arguments) => boolean) | undefined;
  /** The JSON Schema of its parameters. */
  readonly schema?: object | undefined;
  /** For a sub-agent: its tools. */
  readonly below?: ReadonlyMap<string, OfferedTool> | undefined;
}

/** What a live run was given that is not on record. It is never saved. */
export interface RunSetting {
  context?: unknown;
  /** Kept here because a resumed call is checked before any request has recorded the instructions. */
  instructions?: string | undefined;
  /** Every tool that has been on offer, by name. Absent where the loop does not say. */
  tools?: ReadonlyMap<string, OfferedTool>;
  /** The run's own prices. They override those of enclosing runs. */
  prices?: PriceTable | undefined;
  /** The prices of a handoff's receiver. They override all others. */
  receiverPrices?: PriceTable | undefined;
}

interface Logged<T> {
  readonly value: T;
  readonly tick: number;
}

/** A completion or a call, with the log that holds it. */
export interface LoggedEntry<T = ChatCompletionDiagnostics | ToolCallDiagnostics> extends Logged<T> {
  readonly log: RunLog;
}

interface LoggedCompletion extends LoggedEntry<ChatCompletionDiagnostics> {
  /** When it stopped being pending. */
  settledTick: number;
}

const NONE: readonly never[] = Object.freeze([]);
const RUNNING: RunProgress = {
  status: 'running',
  errorMessage: null,
  errorType: null,
  outputResponse: null,
  pendingApprovals: NONE,
  refusedAnswers: NONE,
  completedAt: null,
};

/** The append-only logs of one run. Any earlier moment can be read back from them by its tick. */
export class RunLog {
  readonly head: RunHead;
  readonly parent: RunLog | undefined;
  readonly history: readonly RunDiagnostics[];
  readonly tree: RunTree;
  readonly completions: LoggedCompletion[] = [];
  readonly calls: Logged<ToolCallDiagnostics>[] = [];
  readonly subRuns: Logged<RunLog>[] = [];
  readonly states: Logged<RunProgress>[] = [{ value: RUNNING, tick: 0 }];
  /** The run's cost, including sub-agents, after each change. */
  readonly costs: Logged<RunCost>[] = [{ value: NO_COST, tick: 0 }];
  readonly setting: RunSetting = {};
  /** The tokens of the settled completions, now. */
  aggregateTokens: TokenUsage = NO_TOKENS;
  /** The tokens of all completions, sub-agents' too, now. */
  totalTokens: TokenUsage = NO_TOKENS;
  /** Set on a log that lacks earlier calls. It throws, so that no reader mistakes these calls for all of them. */
  beforeCallsAreRead: (() => void) | undefined;

  constructor(head: RunHead, parent: RunLog | undefined, history: readonly RunDiagnostics[]) {
    this.head = head;
    this.history = history;
    this.parent = parent;
    this.tree = parent?.tree ?? { sequence: 0, tick: 0, entries: [], indexes: {} };
    parent?.subRuns.push({ value: this, tick: ++this.tree.tick });
  }

  get state(): RunProgress {
    return (this.states.at(-1) as Logged<RunProgress>).value;
  }

  get cost(): RunCost {
    return (this.costs.at(-1) as Logged<RunCost>).value;
  }

  /** The earlier runs of this run and of those above it, with their sub-agents' runs. */
  get earlierRuns(): RunDiagnostics[] {
    return [...(this.parent?.earlierRuns ?? []), ...this.history.flatMap(runsIn)];
  }

  /** Logs a change of state. */
  change(change: Partial<RunProgress>): void {
    this.states.push({ value: { ...this.state, ...change }, tick: ++this.tree.tick });
    if (change.status === 'interrupted') this.addCost(INTERRUPTED_COST);
  }

  /** Logs a completion as pending, after settling the one before. */
  addCompletion(completion: ChatCompletionDiagnostics): void {
    this.settleCompletion();
    const logged = { value: completion, tick: ++this.tree.tick, log: this, settledTick: Number.POSITIVE_INFINITY };
    this.completions.push(logged);
    this.tree.entries.push(logged);
    for (let log: RunLog | undefined = this; log; log = log.parent) {
      log.totalTokens = addTokens(log.totalTokens, completion.tokens);
    }
    this.addCost(costAddedBy(completion));
  }

  /** Adds to the cost of this run and every enclosing run, at the current tick. */
  addCost(added: RunCost): void {
    const value = addCosts(this.cost, added);
    if (value !== this.cost) this.costs.push({ value, tick: this.tree.tick });
    this.parent?.addCost(added);
  }

  /** Marks the pending completion, if there is one, as no longer pending. */
  settleCompletion(): void {
    const last = this.completions.at(-1);
    if (last?.settledTick !== Number.POSITIVE_INFINITY) return;
    last.settledTick = ++this.tree.tick;
    this.aggregateTokens =
      this.subRuns.length === 0 ? this.totalTokens : addTokens(this.aggregateTokens, last.value.tokens);
  }

  /** Logs a call that has ended. */
  addCall(call: ToolCallDiagnostics): void {
    const logged = { value: call, tick: ++this.tree.tick, log: this };
    this.calls.push(logged);
    this.tree.entries.push(logged);
  }

  /** Notes tools that are on offer. */
  offer(tools: ReadonlyMap<string, OfferedTool>): void {
    const before = this.setting.tools;
    if (before !== tools) this.setting.tools = before ? new Map([...before, ...tools]) : tools;
  }
}
