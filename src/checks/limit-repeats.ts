import { REDACTION_MARK, type RunDiagnostics } from '../diagnostics/record/types.js';
import { CallContext } from '../tools/call/call-context.js';
import { sameCalls } from '../tools/call/repeats.js';
import { NEEDS_A_CALL } from '../tools/named-checks.js';
import type { Objection, Refusal, ToolContext } from '../tools/tool.js';
import { checkKeys, requireCount } from '../values/check-options.js';
import { identityOf } from '../values/identity.js';
import { type ActionOption, objecting } from './requirement.js';
import { CallIndex, isWrite, type PlacedCall } from './trail/call-index.js';
import { Trail, type TrailIndex } from './trail/trail.js';
import { firstAtLeast } from './trail/word-index.js';

/** Options for `limitRepeats`. */
export interface LimitRepeatsOptions {
  /**
   * Whether to restart the count after any other write that may have taken effect, since the result may then differ.
   * Defaults to true for a `readOnly` call, and to false for a write.
   */
  readonly sinceLastWrite?: boolean | undefined;
}

type RepeatCheck<Verdict> = (args: unknown, diagnostics: RunDiagnostics, call: ToolContext) => Verdict | undefined;

const keyOf = (toolName: string, args: unknown): string => `${toolName} ${identityOf(args)}`;

/** The calls of the present turn, by their tool and arguments. */
class RepeatIndex implements TrailIndex {
  readonly #trail: Trail;
  readonly #asRun = new Map<string, number[]>();
  readonly #asSent = new Map<string, number[]>();
  /** A redacted value could have been anything, so these calls are compared one by one. */
  readonly #redacted: PlacedCall[] = [];
  /** The latest write, and before it the latest that was a different call. */
  #writes: { readonly keys: readonly string[]; readonly order: number }[] = [];
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const placed of this.#trail.index(CallIndex).all.slice(this.#read)) {
      if (placed.run.place >= this.#trail.turnStart) this.#add(placed);
      this.#read++;
    }
  }

  count(toolName: string, args: unknown, sinceLastWrite: boolean): number {
    const key = keyOf(toolName, args);
    const since = (sinceLastWrite ? this.#writes.find(({ keys }) => !keys.includes(key))?.order : undefined) ?? -1;
    const redacted = this.#redacted.flatMap(({ call, order }) => (order > since ? call : []));
    const counts = [this.#asRun.get(key) ?? [], this.#asSent.get(key) ?? []].map(
      (orders) => orders.length - firstAtLeast(orders, since + 1),
    );
    return Math.max(...counts) + sameCalls(redacted, toolName, args).length;
  }

  #add(placed: PlacedCall): void {
    const { call, order } = placed;
    const asRun = keyOf(call.toolName, call.arguments);
    const asSent = call.originalArguments ? keyOf(call.toolName, call.originalArguments) : asRun;
    if (isWrite(placed) && call.outcome !== 'failed') {
      const other = this.#writes.find(({ keys }) => keys[0] !== asRun);
      this.#writes = [{ keys: [asRun, asSent], order }, ...(other ? [other] : [])];
    }
    if (call.arguments === undefined) return;
    if (REDACTION_MARK.test(asRun)) this.#redacted.push(placed);
    else {
      this.#asRun.get(asRun)?.push(order) ?? this.#asRun.set(asRun, [order]);
      this.#asSent.get(asSent)?.push(order) ?? this.#asSent.set(asSent, [order]);
    }
  }
}

/**
 * Returns a check that refuses a call if the tool has already had the same arguments `max` times in this turn (since
 * the user's last message). Sub-agents' calls count too. Use it on tools, and not as `checkAnswer`.
 * @throws RangeError unless `max` is a whole number from 1 up, or Infinity.
 */
export function limitRepeats(
  max: number,
  options?: LimitRepeatsOptions & { readonly action?: 'refuse' },
): RepeatCheck<Refusal>;
/**
 * Returns a check that objects to a call that was made `max` times in this turn. `action` can ask or note instead of
 * refusing.
 */
export function limitRepeats(max: number, options: LimitRepeatsOptions & ActionOption): RepeatCheck<Objection>;
export function limitRepeats(max: number, options: LimitRepeatsOptions & ActionOption = {}): RepeatCheck<Objection> {
  if (max === undefined)
    throw new RangeError('limitRepeats needs the number of calls to allow, as in limitRepeats(3).');
  requireCount('limitRepeats: max', max, 1);
  checkKeys('limitRepeats', options, { sinceLastWrite: 1, action: 1 }, 'strict');
  const object = objecting(options);
  const check: RepeatCheck<Objection> = (args, diagnostics, call) => {
    const { toolName } = call;
    const { sinceLastWrite = call instanceof CallContext && call.isRead(args) } = options;
    const count = Trail.of(diagnostics).index(RepeatIndex).count(toolName, args, sinceLastWrite);
    if (count < max) return undefined;
    return object({
      problem: `${toolName} has had these arguments ${count} time(s) already.`,
      advice: 'Use that result, or try something else.',
    });
  };
  return Object.assign(check, { [NEEDS_A_CALL]: `limitRepeats(${max})` });
}
