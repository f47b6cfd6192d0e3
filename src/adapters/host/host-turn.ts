import type { CallEnd } from '../../diagnostics/live/open-call.js';
import type { OpenRun } from '../../diagnostics/live/open-run.js';
import { type Message, partsOf, type ToolOutput } from '../../diagnostics/record/messages.js';
import { denied, refused, unknownTool } from '../../tools/call/endings.js';
import { toPlainText } from '../../values/plain-json.js';
import { CallOrder } from './call-order.js';
import type { Admitted } from './decode-calls.js';
import type { HostedCall } from './hosted-call.js';
import { describeCall, runsAlone } from './tool-settings.js';

/** Tracks one reply's calls until each is recorded, including calls that the host handles without us. */
export class HostTurn {
  readonly order = new CallOrder();
  readonly calls: readonly Admitted[];
  /** Whether the order of its calls matters to a check or an approval rule. */
  readonly guarded: boolean;
  /** Whether any of its calls has a check, which may ask for approval. */
  readonly checked: boolean;
  /** The calls that were prepared before the host started them, by id. */
  readonly prepared = new Map<string, HostedCall>();
  /** The ids of the calls that the host will not start, since they wait for approval or were denied it. */
  readonly setAside = new Set<string>();
  readonly #run: OpenRun;
  readonly #offered: readonly string[];
  readonly #unrecorded: Set<Admitted>;

  constructor(run: OpenRun, calls: readonly Admitted[], offered: readonly string[]) {
    this.#run = run;
    this.calls = calls;
    this.#offered = offered;
    this.#unrecorded = new Set(calls);
    this.guarded = calls.length > 1 && calls.some(({ target }) => runsAlone(target?.spec));
    this.checked = calls.some(({ target }) => Boolean(target?.spec?.checks.length));
  }

  /** The calls that have neither started nor been put on record. */
  get unrecorded(): Admitted[] {
    return [...this.#unrecorded];
  }

  find(id: string): Admitted | undefined {
    return this.calls.find((call) => call.id === id);
  }

  /** Whether a call before this one has yet to run. */
  hasWorkBefore(call: Admitted): boolean {
    return this.calls
      .slice(0, this.calls.indexOf(call))
      .filter((earlier) => this.#unrecorded.has(earlier) && !this.setAside.has(earlier.id))
      .some(({ refusal, target }) => !refusal && target && !target.elsewhere);
  }

  /** Keeps a prepared call until the host starts it. If the host never does, it is recorded like any other. */
  hold(call: Admitted, prepared: HostedCall): void {
    this.prepared.set(call.id, prepared);
    if (!prepared.verdict) this.#unrecorded.add(call);
  }

  /** Hands over a call that was prepared, since the host starts it now. */
  release(id: string): HostedCall | undefined {
    const [prepared, call] = [this.prepared.get(id), this.find(id)];
    if (prepared && call) this.take(call);
    this.prepared.delete(id);
    return prepared;
  }

  /** Leaves a call to the caller to record. The refused ones before it go first, so that the record keeps their order. */
  take(call: Admitted): void {
    for (const earlier of this.calls.slice(0, this.calls.indexOf(call))) {
      if (earlier.refusal) this.record(earlier, earlier.refusal);
    }
    this.#unrecorded.delete(call);
  }

  /** Puts a call that did not run here on record, unless it is already. */
  record(call: Admitted, end: CallEnd): void {
    if (!this.#unrecorded.delete(call)) return;
    const { id, toolName, raw, decoded, target } = call;
    const start = { id, toolName, rawArguments: raw, arguments: decoded?.value, coercions: decoded?.coercions };
    const held = this.prepared.get(id)?.entry;
    const entry = held ?? this.#run.startToolCall(start);
    if (target?.spec && !held) describeCall(entry, target.spec);
    entry.end(end);
  }

  /** Records the remaining calls, using their results in the host's next request. Without one, a call is `stopped`. */
  close(nextRequest: readonly Message[] = []): void {
    for (const { id } of this.#unrecorded) this.answer(id, nextRequest);
  }

  /** Records a call that never came back to us, by the result that the host has for it among some messages. */
  answer(id: string, messages: readonly Message[]): void {
    const call = this.find(id);
    if (!call || !this.#unrecorded.has(call)) return;
    const results = messages.flatMap(partsOf).filter((part) => part.type === 'tool-result');
    const end = this.#endOf(call, results.findLast((part) => part.toolCallId === id)?.output);
    if (end) this.record(call, end);
  }

  #endOf({ refusal, target, toolName }: Admitted, output: ToolOutput | undefined): CallEnd | undefined {
    if (refusal) return refusal;
    if (output?.type === 'execution-denied') return denied(output.reason);
    const resultText = output && toPlainText(output.value);
    if (!target) return { ...unknownTool(toolName, this.#offered), ...(resultText && { resultText }) };
    if (resultText === undefined) return target.elsewhere ? undefined : refused('stopped', 'The run stopped first.');
    return target.elsewhere && !output?.type.startsWith('error')
      ? { outcome: 'succeeded', result: output?.value, resultText }
      : { outcome: 'refused', errorMessage: resultText, resultText };
  }
}
