import { SourceRule, type Unsourced } from '../../../checks/sources/require-source.js';
import type { OpenRun } from '../../../diagnostics/live/open-run.js';
import type { OfferedTool } from '../../../diagnostics/record/run-log.js';
import type { Arguments } from '../../../diagnostics/record/types.js';
import { CallContext } from '../../../tools/call/call-context.js';
import { Cancellation } from '../../../tools/call/cancellation.js';
import { messageOf } from '../../../values/errors.js';
import { groupBy } from '../../../values/group-by.js';
import { nearest } from '../../../values/nearest.js';
import { shorten } from '../../../values/shorten.js';
import { parseQuotingLongNumbers } from '../client/exact-numbers.js';
import { ClientRecord } from '../server/client-record.js';
import type { LooseMessage } from '../wire/json-rpc.js';
import type { Catalog } from './catalog.js';
import type { Heard } from './heard.js';

/** The name in `--require-source` that means every tool without `readOnlyHint`. */
export const WRITES = 'writes';

/** Which calls the proxy checks with `requireSource`. */
export interface GuardOptions {
  /** Each has a tool's name or `WRITES`. Without a parameter, every identifier in the arguments is checked. */
  readonly targets: readonly { readonly tool: string; readonly parameter?: string | undefined }[];
  /** Refuses nothing. */
  readonly logOnly: boolean;
  log(text: string): void;
}

/** Less than a server's record holds, since all of it is indexed. */
const MAX_SIZE = 8 * 1024 * 1024;
const MAX_LISTED = 5;
const ADVICE =
  'Do not guess. Find the value with a tool that lists or searches, and copy it exactly. If only the user has given it, ' +
  'tell them that this connection accepts only values that the server has supplied.';
const LOST = 'Some earlier results are no longer remembered, so if the value came from one, look it up again.';

function listOf(unsourced: readonly Unsourced[], name: (each: Unsourced) => string): string {
  const more = unsourced.length > MAX_LISTED ? ` and ${unsourced.length - MAX_LISTED} more` : '';
  return unsourced.slice(0, MAX_LISTED).map(name).join(', ') + more;
}

/** Keeps a record of what has passed the proxy, and runs `requireSource` on it. Its log names places, and never values. */
export class SourceGuard {
  readonly #options: GuardOptions;
  readonly #catalog: Catalog;
  readonly #rules: { readonly tool: string; readonly rule: SourceRule }[] = [];
  readonly #record = new ClientRecord({ name: 'proxy', maxRecordSize: MAX_SIZE, whenRecordIsFull: 'forget' });
  readonly #unlisted = new Set<string>();
  #run: OpenRun | undefined;
  #tools: ReadonlyMap<string, OfferedTool> | undefined;
  #instructions: string | undefined;
  #hasSources = false;
  #hasLost = false;

  constructor(options: GuardOptions, catalog: Catalog) {
    this.#options = options;
    this.#catalog = catalog;
    for (const [tool, targets] of groupBy(options.targets, (target) => target.tool)) {
      const parameters = targets.flatMap(({ parameter }) => parameter ?? []);
      if (parameters.length > 0) this.#rules.push({ tool, rule: new SourceRule({ parameters }) });
      if (parameters.length < targets.length) this.#rules.push({ tool, rule: new SourceRule({}) });
    }
  }

  /** Takes what the server says about itself. Its instructions are a source in every record. */
  introduce(result: LooseMessage['result']): void {
    if (typeof result?.instructions === 'string') this.#instructions = result.instructions;
  }

  /** Takes note that the catalog has the server's whole list. A misspelled name would guard nothing, so it is logged. */
  listed(): void {
    this.#tools = this.#catalog.offered;
    for (const { tool } of this.#rules) {
      if (tool === WRITES || this.#tools.has(tool) || this.#unlisted.has(tool)) continue;
      this.#unlisted.add(tool);
      const close = nearest(tool, this.#tools.keys());
      this.#options.log(
        `--require-source names "${tool}", which the server does not list.${close ? ` Did you mean "${close}"?` : ''}`,
      );
    }
  }

  /** Puts something on record. A full record is dropped first. */
  hear({ toolName, sent, outcome, resultText }: Heard): void {
    this.#record.within((run) => {
      if (this.#run && run !== this.#run) this.lose('the record was full, so the results so far are forgotten');
      this.#run = run;
      const call = run.startToolCall({ toolName, rawArguments: sent });
      if (this.#catalog.isRead(toolName)) call.readOnly = true;
      call.end({ outcome, resultText });
    });
    this.#hasSources ||= outcome === 'succeeded' && resultText !== '';
  }

  /** Says that something which the model may have read is not on record. */
  lose(why: string): void {
    this.#hasLost = true;
    this.#options.log(`${why}. Values seen only there have no source until the server returns them again.`);
  }

  /** What to tell the model in place of making a call, if it is refused. A check that can't run refuses. */
  refusalOf(toolName: string, sent: string): string | undefined {
    const { logOnly, log } = this.#options;
    const isWrite = !this.#catalog.isRead(toolName);
    const rules = this.#rules.filter(({ tool }) => (tool === WRITES ? isWrite : tool === toolName));
    if (rules.length === 0) return undefined;
    if (!this.#hasSources) {
      log(`${toolName}: passed on unchecked, because the server has not returned anything to check it against yet`);
      return undefined;
    }
    const verb = logOnly ? 'would be refused' : 'refused';
    let told: string;
    try {
      const args = parseQuotingLongNumbers(sent) as Arguments;
      const found = rules.flatMap(({ tool, rule }) => this.#unsourced(rule, toolName, args, tool === WRITES));
      const unsourced = [...new Map(found.map((each) => [`${each.argument} ${each.value}`, each])).values()];
      if (unsourced.length === 0) return undefined;
      log(`${toolName}: ${verb}, no source for ${listOf(unsourced, ({ argument }) => argument)}`);
      const values = listOf(unsourced, ({ argument, value }) => `${JSON.stringify(shorten(value, 120))} (${argument})`);
      told = `${values} did not come from this server. ${this.#hasLost ? `${LOST} ` : ''}${ADVICE}`;
    } catch (error) {
      log(`${toolName}: ${verb}, since its check could not run. ${messageOf(error)}`);
      told = 'Its check could not run. Tell the user to look at the log of onrecord proxy.';
    }
    return logOnly ? undefined : `The call was not made. ${told}`;
  }

  #unsourced(rule: SourceRule, toolName: string, args: Arguments, isShared: boolean): Unsourced[] {
    const run = this.#run as OpenRun;
    Object.assign(run.log.setting, { instructions: this.#instructions, tools: this.#tools });
    const call = new CallContext(undefined, '', this.#catalog.specFor(toolName), '', Cancellation.following([]));
    // This marks the check as one for every tool (the spec has none of its own), so a missing parameter is not an error.
    if (isShared) call.turnTo(0);
    return rule.unsourcedIn(args, run.diagnostics, call);
  }
}
