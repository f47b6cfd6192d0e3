import type { RunEvent } from '../../../diagnostics/live/events.js';
import { OpenRun } from '../../../diagnostics/live/open-run.js';
import { currentRun, inScope } from '../../../diagnostics/live/scope.js';
import type { OfferedTool } from '../../../diagnostics/record/run-log.js';
import type { ToolCallDiagnostics } from '../../../diagnostics/record/types.js';
import { isToolContent } from '../../../tools/content.js';
import { ToldError } from '../../../tools/told-error.js';
import type { ServeOptions } from './options.js';

/** What a record needs of a server's options. */
export interface RecordOptions extends Omit<ServeOptions, 'tools'> {
  /** The tools, as checks know them. */
  readonly offered?: ReadonlyMap<string, OfferedTool>;
}

const MAX_CALLS = 10_000;
const MAX_SIZE = 32 * 1024 * 1024;
const DROPPED =
  "This connection's earlier calls were dropped to save memory, and this call depends on them. Ask the user to reconnect to the MCP server.";

function sizeOf({ rawArguments, resultText, result }: ToolCallDiagnostics): number {
  const files = isToolContent(result) ? result.parts.map((part) => ('data' in part ? part.data.data.length : 0)) : [];
  return files.reduce((sum, size) => sum + size, rawArguments.length + resultText.length);
}

/** The record of one client's calls: one run from its first call on, and another each time that one is full. */
export class ClientRecord {
  readonly #options: RecordOptions;
  #run: OpenRun | undefined;
  #size = 0;
  /** If set, earlier calls are missing from the run. A check or tool that reads them throws with this message. */
  #gap: string | undefined;

  constructor(options: RecordOptions, gap?: string) {
    this.#options = options;
    this.#gap = gap;
  }

  /** Whether the next call starts another run, which cuts off any call that is still going. */
  get isFull(): boolean {
    const { maxRecordCalls = MAX_CALLS, maxRecordSize = MAX_SIZE } = this.#options;
    return (this.#run?.callsStarted ?? 0) >= maxRecordCalls || this.#size >= maxRecordSize;
  }

  /** Does one call's work in the client's run, apart from whatever run started the server. */
  within<T>(work: (run: OpenRun) => T): T {
    return inScope(undefined, () => {
      const run = this.#run && !this.isFull ? this.#run : this.#open();
      return run.within(() => work(run));
    });
  }

  end(): void {
    if (!this.#run) return;
    this.#run.log.beforeCallsAreRead = undefined;
    this.#run.end();
  }

  #open(): OpenRun {
    const { name, context, metadata, onEvent, whenRecordIsFull, instructions, offered } = this.#options;
    const unknownCalls = this.#unknownCallsToKeep();
    if (this.#run && whenRecordIsFull !== 'forget') this.#gap = DROPPED;
    this.end();
    this.#size = 0;
    const measure = (event: RunEvent): void => {
      if (event.type === 'tool-call-end') this.#size += sizeOf(event.call);
      if (event.type === 'completion-end') this.#size += JSON.stringify(event.completion.response).length;
    };
    const run = new OpenRun({ agentName: name, context, metadata, onEvent }, { observers: [measure] });
    run.log.setting.instructions = instructions;
    if (offered) run.log.offer(offered);
    for (const call of unknownCalls) run.shared.unknownCalls.push(call);
    const gap = this.#gap;
    if (gap !== undefined) {
      // Observers read from outside any run. They want this run's calls, not all of the client's.
      run.log.beforeCallsAreRead = () => {
        if (currentRun()) throw new ToldError(gap);
      };
    }
    this.#run = run;
    return run;
  }

  /** The calls that must not be blindly repeated: the latest that fit the limits. */
  #unknownCallsToKeep(): ToolCallDiagnostics[] {
    const { maxRecordCalls = MAX_CALLS, maxRecordSize = MAX_SIZE } = this.#options;
    const calls = this.#run?.shared.unknownCalls.slice(-maxRecordCalls) ?? [];
    let size = 0;
    const firstTooMany = calls.findLastIndex((call) => {
      size += sizeOf(call);
      return size > maxRecordSize;
    });
    return calls.slice(firstTooMany + 1);
  }
}
