// Shortens a step's request to fit `maxResultChars` and `contextWindow`, or after a provider refused it for its size. All
// state between steps is kept on the recorded completions, so this also works when steps run in different processes.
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

/** The cuts move when a request would pass this share of the window. */
const FULL = 0.95;
/** When the cuts move, they bring the request down to this share. */
const ROOMY = 0.5;
const PAGE_CHARS = 20_000;
const NOTE_SIZE = 60;

/** A request's cuts, as saved in its completion's `leftOut`. */
interface SavedCuts extends Cuts {
  /** Messages before this index have already been sent for summarising. */
  readonly summarised: number;
  /** A fingerprint of the messages at the last cut. A later request reuses the cuts only if it matches. */
  readonly anchor: string;
}

/** The latest matching completion of this run, or else of the last earlier run that made a request. */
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

/** What `read_tool_result` can read in these messages, in pages small enough not to be shortened again. */
export function readableIn(messages: readonly Message[], toolbox: Toolbox, limits: RunLimits): Readable {
  const most = Math.min(PAGE_CHARS, ((limits.contextWindow?.tokens ?? Number.POSITIVE_INFINITY) * BYTES_PER_TOKEN) / 8);
  return { messages, pageChars: (toolName) => Math.ceil(Math.min(most, limitOn(toolName, toolbox, limits))) };
}

/** Each run's last note. Reusing the same object for the same text lets the record store it once. */
const notes = new WeakMap<RunLog['head'], Message>();

function noteOn(log: RunLog, summary: string | undefined): Message {
  const told = summary === undefined ? '' : ` A model summarised them, and may have made mistakes:\n\n${summary}`;
  const note = feedbackOn('leftOut', `They still happened, so do not repeat what they did.${told}`);
  if (notes.get(log.head)?.content !== note.content) notes.set(log.head, deepFreeze(note));
  return notes.get(log.head) as Message;
}

/** Fits one step's request, starting from the cuts of the previous request. */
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

  /** Moves the cuts after a provider refused the request for its size. Returns false if nothing more can be cut. */
  shrink(): boolean {
    const cuts = this.#cutter.afterRefusal(this.#cuts);
    this.#cuts = cuts ?? this.#cuts;
    return cuts !== undefined;
  }

  /** Moves the cuts if the window is full. Returns a reason to stop the run if the request still can't fit. */
  keepUnder(tokens: number): Stop | undefined {
    const { request, instructions, toolbox } = this.#step;
    const toolsSize = sizeOf(toolbox.withReader().definitions);
    const fixed = toolsSize + sizeOfAll(request.slice(0, instructions));
    const reported = latest(this.#context.run.log, (each) => each.succeeded && !each.tokens.incomplete);
    const scale = new Scale(reported, toolsSize);
    if (scale.tokensOf(fixed + this.#cutter.sizeOf(this.#cuts)) <= tokens * FULL) return undefined;
    const limit = scale.sizeFor(tokens * FULL);
    this.#cuts = this.#cutter.toFit(this.#cuts, limit * ROOMY - fixed, limit - fixed);
    // The estimate is deliberately high. Stop only if even the lowest believable count is over the limit.
    const least = Math.ceil(((fixed + this.#cutter.sizeOf(this.#cuts)) * LEAST_RATIO * tokens) / scale.sizeFor(tokens));
    if (least <= tokens) return undefined;
    const what = `The instructions, the tools, the user's message and the last step take about ${least} tokens`;
    return { reason: 'budget', detail: 'context_window', message: `${what}, and contextWindow allows ${tokens}.` };
  }

  /** Summarises the newly dropped messages. Returns undefined if there are none, or there is no `summaryModel`. */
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

  /** The step with the cuts applied, and with `read_tool_result` on offer if there are results to read. */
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

/** Returns the step to send, or a reason to stop the run. It is async only when a summary must be written. */
export function fitRequest(context: StepContext, step: Step): Step | Stop | Promise<Step | Stop> {
  const { run, limits, blueprint, frame } = context;
  const before = latest(run.log, () => true)?.leftOut;
  const refused = run.log.completions.at(-1)?.value.tooLarge;
  const limited = limits.maxResultChars !== undefined || step.toolbox.limitsResults || blueprint.toolbox.limitsResults;
  // After a handoff, the conversation can hold results from another agent's tools, which may have their own limits.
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
