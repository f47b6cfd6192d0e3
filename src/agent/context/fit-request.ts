// Makes a step's request fit: under `maxResultChars`, under `contextWindow`, and under what a provider has refused. All that
// it needs to know of earlier steps is on their completions, so it works alike in one process and across many.
import { feedbackOn, READ_RESULT } from '../../diagnostics/record/feedback.js';
import { type Message, partsOf } from '../../diagnostics/record/messages.js';
import type { RunLog } from '../../diagnostics/record/run-log.js';
import type { ChatCompletionDiagnostics, LeftOut, RunDiagnostics } from '../../diagnostics/record/types.js';
import { deepFreeze } from '../../values/copy.js';
import { digestOf } from '../../values/identity.js';
import type { Stop } from '../loop.js';
import type { RunLimits } from '../run/limits.js';
import type { Step } from '../run/requests.js';
import type { StepContext } from '../run/steps.js';
import type { Toolbox } from '../toolbox.js';
import { type Cuts, Cutter, UNCUT } from './cuts.js';
import { BYTES_PER_TOKEN, LEAST_RATIO, Scale, sizeOf, sizeOfAll } from './estimate.js';
import type { Readable } from './read-result.js';
import { summaryIn, writeSummary } from './summary.js';

/** The share of the window at which the cuts move, and the share that they bring a request down to. */
const FULL = 0.95;
const ROOMY = 0.5;
const PAGE_CHARS = 20_000;
const NOTE_SIZE = 60;

/** The cuts of a request as the record keeps them. */
interface SavedCuts extends Cuts {
  /** The messages before it have been given to a summary. */
  readonly summarised: number;
  /** Tells whether a later request has the same conversation. */
  readonly anchor: string;
}

/** The latest completion that fits, of this run or else of the conversation's last run. */
function latest(
  log: RunLog,
  fits: (completion: ChatCompletionDiagnostics) => boolean,
): ChatCompletionDiagnostics | undefined {
  const own = log.completions.findLast(({ value }) => fits(value))?.value;
  return (
    own ?? log.history.findLast(({ chatCompletions }) => chatCompletions.length > 0)?.chatCompletions.findLast(fits)
  );
}

function anchorOf(messages: readonly Message[], { drop, stub, cap }: Cuts): string {
  const place = Math.max(drop, stub, cap);
  const last = messages[place - 1];
  if (!last) return String(place === 0);
  const marks = partsOf(last).map((part) =>
    'toolCallId' in part ? part.toolCallId : 'text' in part && part.text.length,
  );
  return digestOf([last.role, marks, messages[place]?.role === 'tool'], 8);
}

function limitOn(toolName: string, toolbox: Toolbox, limits: RunLimits): number {
  const spec = toolbox.find(toolName);
  if (toolName === READ_RESULT && (!spec || spec.builtIn)) return Number.POSITIVE_INFINITY;
  return spec?.maxResultChars ?? limits.maxResultChars ?? Number.POSITIVE_INFINITY;
}

/** What the model may read of some messages, in pages that no limit would shorten. */
export function readableIn(messages: readonly Message[], toolbox: Toolbox, limits: RunLimits): Readable {
  const most = Math.min(PAGE_CHARS, ((limits.contextWindow?.tokens ?? Number.POSITIVE_INFINITY) * BYTES_PER_TOKEN) / 8);
  return { messages, pageChars: (toolName) => Math.ceil(Math.min(most, limitOn(toolName, toolbox, limits))) };
}

/** The same text gives the same message, which the record then keeps once. */
const notes = new WeakMap<RunLog['head'], Message>();

function noteOn(log: RunLog, summary: string | undefined): Message {
  const told = summary === undefined ? '' : ` A model summarised them, and may have made mistakes:\n\n${summary}`;
  const note = feedbackOn('leftOut', `They still happened, so do not repeat what they did.${told}`);
  if (notes.get(log.head)?.content !== note.content) notes.set(log.head, deepFreeze(note));
  return notes.get(log.head) as Message;
}

/** One step's request, on its way to fitting. */
class Fitting {
  readonly #context: StepContext;
  readonly #step: Step;
  readonly #messages: readonly Message[];
  readonly #cutter: Cutter;
  readonly #summaryChars: number;
  #cuts: Cuts = UNCUT;
  #summarised = 0;
  #summary: RunDiagnostics | undefined;

  constructor(context: StepContext, step: Step, before: LeftOut | undefined) {
    const { limits, blueprint, run } = context;
    const { tokens = 0, summaryModel } = limits.contextWindow ?? {};
    const summarySize = summaryModel ? Math.min(tokens / 10, 4000) : 0;
    const toolboxFor = (name: string): Toolbox =>
      step.toolbox.find(name) ? step.toolbox : blueprint.toolboxWith(name);
    this.#context = context;
    this.#step = step;
    this.#messages = step.request.slice(step.instructions);
    this.#summaryChars = Math.floor(summarySize * BYTES_PER_TOKEN * 0.9);
    this.#cutter = new Cutter(
      this.#messages,
      (name) => limitOn(name, toolboxFor(name), limits),
      NOTE_SIZE + summarySize,
    );
    const saved = before?.cuts as SavedCuts | undefined;
    if (!saved || saved.anchor !== anchorOf(this.#messages, saved)) return;
    const id = before?.summaryRunId;
    this.#cuts = saved;
    this.#summary = summaryModel && id !== undefined ? summaryRun(run.log, run.diagnostics, id) : undefined;
    this.#summarised = id === undefined || this.#summary ? saved.summarised : 0;
  }

  /** Moves the cuts for a request that was refused for its size. False if nothing more can go. */
  shrink(): boolean {
    const cuts = this.#cutter.afterRefusal(this.#cuts);
    this.#cuts = cuts ?? this.#cuts;
    return cuts !== undefined;
  }

  /** Moves the cuts if the window is full. Gives the reason to stop, if no cuts are enough. */
  keepUnder(tokens: number): Stop | undefined {
    const { request, instructions, toolbox } = this.#step;
    const toolsSize = sizeOf(toolbox.withReader().definitions);
    const fixed = toolsSize + sizeOfAll(request.slice(0, instructions));
    const reported = latest(this.#context.run.log, (each) => each.succeeded && !each.tokens.incomplete);
    const scale = new Scale(reported, toolsSize);
    if (scale.tokensOf(fixed + this.#cutter.sizeOf(this.#cuts)) <= tokens * FULL) return undefined;
    const limit = scale.sizeFor(tokens * FULL);
    this.#cuts = this.#cutter.toFit(this.#cuts, limit * ROOMY - fixed, limit - fixed);
    // The estimate errs on the high side, so a request that might fit is sent.
    const least = Math.ceil(((fixed + this.#cutter.sizeOf(this.#cuts)) * LEAST_RATIO * tokens) / scale.sizeFor(tokens));
    if (least <= tokens) return undefined;
    const what = `The instructions, the tools, the user's message and the last step take about ${least} tokens`;
    return { reason: 'budget', detail: 'context_window', message: `${what}, and contextWindow allows ${tokens}.` };
  }

  /** Has the messages summarised that are newly left out, if there are any and there is a model for it. */
  summarise(): Promise<void> | undefined {
    const { tokens = 0, summaryModel: model } = this.#context.limits.contextWindow ?? {};
    const { drop } = this.#cuts;
    if (!model || drop <= this.#summarised || this.#cutter.view(this.#cuts).kept.length === drop) return undefined;
    const messages = this.#messages.slice(this.#summarised, drop);
    const inputChars = Math.floor(tokens * ROOMY * BYTES_PER_TOKEN);
    const order = { model, earlier: this.#summaryText(), messages, inputChars, summaryChars: this.#summaryChars };
    this.#summarised = drop;
    return writeSummary(order, this.#context.summarise).then((run) => {
      this.#summary = run ?? this.#summary;
    });
  }

  step(): Step {
    const { run, frame, limits } = this.#context;
    const step = this.#step;
    const { kept, rest, results } = this.#cutter.view(this.#cuts);
    const messages = this.#cuts.drop - kept.length;
    if (messages + results === 0) return step;
    const note = messages > 0 ? [noteOn(run.log, this.#summaryText())] : [];
    const request = step.request.slice(0, step.instructions).concat(kept, note, rest);
    const cuts: SavedCuts = {
      ...this.#cuts,
      summarised: this.#summarised,
      anchor: anchorOf(this.#messages, this.#cuts),
    };
    const summary = messages > 0 && this.#summary && { summaryRunId: this.#summary.runId };
    const offersReader = !step.toolless && this.#messages.some(({ role }) => role === 'tool');
    frame.readable = readableIn(this.#messages, step.toolbox, limits);
    return {
      ...step,
      request: step.rewritten ? run.requests.seal(request) : request,
      toolbox: offersReader ? step.toolbox.withReader() : step.toolbox,
      leftOut: deepFreeze({ messages, results, ...summary, cuts }),
    };
  }

  #summaryText(): string | undefined {
    return this.#summary && summaryIn(this.#summary, this.#summaryChars);
  }
}

function summaryRun(log: RunLog, now: RunDiagnostics, id: string): RunDiagnostics | undefined {
  const isIt = ({ runId }: RunDiagnostics): boolean => runId === id;
  return now.subRuns.findLast(isIt) ?? log.history.findLast(({ subRuns }) => subRuns.some(isIt))?.subRuns.find(isIt);
}

/** A step as it is to be sent, or why it can't be. It is a promise only while a summary is written. */
export function fitRequest(context: StepContext, step: Step): Step | Stop | Promise<Step | Stop> {
  const { run, limits, blueprint, frame } = context;
  const before = latest(run.log, () => true)?.leftOut;
  const refused = run.log.completions.at(-1)?.value.tooLarge;
  const limited = limits.maxResultChars !== undefined || step.toolbox.limitsResults || blueprint.toolbox.limitsResults;
  // After a handoff, the results of another agent's tools are in the conversation too.
  if (!before && !refused && !limited && !run.log.state.activeAgent && !limits.contextWindow) return step;
  const fitting = new Fitting(context, step, before);
  if (refused) fitting.shrink();
  const stop = limits.contextWindow && fitting.keepUnder(limits.contextWindow.tokens);
  return stop ?? fitting.summarise()?.then(() => frame.forbids('completion') ?? fitting.step()) ?? fitting.step();
}

/** Whether a step whose request was just refused for its size can be made shorter. */
export function canShorten(context: StepContext, step: Step): boolean {
  return new Fitting(context, step, context.run.log.completions.at(-1)?.value.leftOut).shrink();
}
