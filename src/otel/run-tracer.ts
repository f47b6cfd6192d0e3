import { type Attributes, SpanStatusCode } from '@opentelemetry/api';
import type { RunEvent } from '../diagnostics/live/events.js';
import { objectionsToText, type RecordedObjection, type TextObjection } from '../diagnostics/record/objections.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { Redactor } from '../redaction/redaction.js';
import { toPlainJson, toPlainText } from '../values/plain-json.js';
import { peek } from '../values/read-safely.js';
import { isError } from '../values/value-kind.js';
import {
  callAttributes,
  callErrorType,
  completionAttributes,
  completionErrorType,
  conversationAttributes,
  errorClassOf,
  metadataAttributes,
  runAttributes,
} from './attributes.js';
import { Content } from './content.js';
import { ATTRIBUTE, EVENT, OPERATION, OTHER, providerName } from './conventions.js';
import { setFitting } from './fit-json.js';
import type { Instruments } from './instruments.js';
import { newAtEnd, newAtPause } from './new-objections.js';
import type { OpenSpan, SpanTree } from './span-tree.js';

type EventOf<Type> = Extract<RunEvent, { type: Type }>;

/** How a run, a completion or a call ended. */
interface Ending {
  readonly completedAt: number;
  readonly errorMessage: string | null;
  readonly error?: unknown;
}

/** Turns the events of runs into spans and metrics. */
export class RunTracer {
  readonly #spans: SpanTree;
  readonly #instruments: Instruments;
  readonly #redactor: Redactor;
  readonly #content: Content | undefined;

  constructor(spans: SpanTree, instruments: Instruments, redactor: Redactor, withContent: boolean) {
    this.#spans = spans;
    this.#instruments = instruments;
    this.#redactor = redactor;
    this.#content = withContent ? new Content(redactor) : undefined;
  }

  observe(event: RunEvent): void {
    const spans = this.#spans;
    const { runId } = event;
    if (event.type === 'run-start') {
      this.#startRun(event.diagnostics);
      return;
    }
    const run = spans.find({ runId });
    if (!run) return;
    switch (event.type) {
      case 'completion-start':
        this.#startCompletion(event, run);
        break;
      case 'text-delta':
      case 'reasoning-delta': {
        const open = spans.find(event);
        if (open) open.firstChunk ??= Math.max(0, Date.now() - open.startedAt) / 1000;
        break;
      }
      case 'completion-end':
        this.#end(runId, event.completion, (open) => this.#describeCompletion(open, event.completion));
        break;
      case 'tool-call-start':
        this.#startCall(event, run);
        break;
      case 'tool-call-end':
        this.#end(runId, event.call, (open) => this.#describeCall(open, event.call));
        break;
      case 'approval-request': {
        const open = spans.take(event);
        if (open) this.#report(open, newAtPause(event));
        open?.span.setAttribute(ATTRIBUTE.outcome, 'paused').end();
        break;
      }
      case 'answer-withdrawn':
        run.span.addEvent(EVENT.answerWithdrawn, {
          [ATTRIBUTE.sequence]: event.sequence,
          ...(this.#content && { [ATTRIBUTE.reason]: this.#content.text(event.reason) }),
        });
        break;
      case 'run-end':
        this.#end(runId, event.diagnostics, (open) => this.#describeRun(open, event.diagnostics));
        break;
    }
  }

  #startRun(run: RunDiagnostics): void {
    const { runId, parentRunId, parentSequence, agentName, startedAt } = run;
    const spans = this.#spans;
    const parent =
      parentRunId === null
        ? undefined
        : (spans.find({ runId: parentRunId, sequence: parentSequence ?? undefined }) ??
          spans.find({ runId: parentRunId }));
    const dimensions = { [ATTRIBUTE.agentName]: agentName };
    const handedDown = conversationAttributes(run, this.#redactor);
    spans.start({ kind: 'run', runId, startedAt, subject: agentName, dimensions, handedDown }, parent);
  }

  #startCompletion(
    { runId, sequence, startedAt, agentName, model, provider }: EventOf<'completion-start'>,
    run: OpenSpan,
  ): void {
    const dimensions = { [ATTRIBUTE.provider]: providerName(provider), [ATTRIBUTE.requestModel]: model };
    const attributes = { [ATTRIBUTE.agentName]: agentName };
    run.span.setAttributes(dimensions);
    this.#spans.start({ kind: 'completion', runId, sequence, startedAt, subject: model, dimensions, attributes }, run);
  }

  #startCall({ runId, sequence, startedAt, agentName, toolName, id }: EventOf<'tool-call-start'>, run: OpenSpan): void {
    const dimensions = {
      [ATTRIBUTE.agentName]: agentName,
      [ATTRIBUTE.toolName]: toolName,
      [ATTRIBUTE.toolType]: 'function',
    };
    const attributes = { [ATTRIBUTE.toolCallId]: id };
    this.#spans.start({ kind: 'call', runId, sequence, startedAt, subject: toolName, dimensions, attributes }, run);
  }

  #describeRun(open: OpenSpan, run: RunDiagnostics): void {
    const { span, dimensions } = open;
    dimensions[ATTRIBUTE.errorType] = run.succeeded ? undefined : (run.errorType ?? OTHER);
    // The metadata comes last, since a span with too many attributes drops the later ones.
    if (span.isRecording())
      setFitting(span, {
        ...dimensions,
        ...runAttributes(run),
        ...this.#content?.ofRun(run),
        ...metadataAttributes(run, this.#redactor),
      });
    this.#report(open, objectionsToText(run), run.completedAt);
  }

  #describeCompletion(
    { span, dimensions, context, firstChunk }: OpenSpan,
    completion: ChatCompletionDiagnostics,
  ): void {
    const attributes = completionAttributes(completion);
    dimensions[ATTRIBUTE.responseModel] = completion.responseModel ?? undefined;
    for (const type of ['input', 'output'] as const) {
      const count = attributes[ATTRIBUTE[`${type}Tokens`]];
      if (typeof count === 'number')
        this.#instruments.record('tokens', count, { ...dimensions, [ATTRIBUTE.tokenType]: type }, context);
    }
    if (firstChunk !== undefined) this.#instruments.record('firstChunk', firstChunk, dimensions, context);
    dimensions[ATTRIBUTE.errorType] = completionErrorType(completion);
    if (!span.isRecording()) return;
    setFitting(span, {
      ...attributes,
      [ATTRIBUTE.timeToFirstChunk]: firstChunk,
      ...this.#content?.ofCompletion(completion),
    });
  }

  #describeCall(open: OpenSpan, call: ToolCallDiagnostics): void {
    const { span, dimensions } = open;
    dimensions[ATTRIBUTE.outcome] = call.outcome;
    dimensions[ATTRIBUTE.errorType] = callErrorType(call);
    if (call.providerExecuted) dimensions[ATTRIBUTE.toolType] = 'extension';
    if (call.refusal === 'unknown_tool') {
      // The model made the name up, so it is content, and each one would be a new series of every metric.
      dimensions[ATTRIBUTE.toolName] = OTHER;
      span.updateName(`${OPERATION.call} ${OTHER}`);
    }
    if (span.isRecording())
      setFitting(span, { ...callAttributes(call), ...this.#content?.ofCall(call), ...this.#customMetrics(call) });
    this.#report(open, newAtEnd(call), call.completedAt);
  }

  /** Counts the objections to a call or to a run's text, and adds each to that span as an event. */
  #report(open: OpenSpan, objections: readonly (RecordedObjection | TextObjection)[], time?: number): void {
    const { span, dimensions, context } = open;
    for (const objection of objections) {
      const what = {
        [ATTRIBUTE.objection]: objection.kind,
        [ATTRIBUTE.objectionTo]: open.kind === 'call' ? 'call' : 'answer',
      };
      const { [ATTRIBUTE.agentName]: agent, [ATTRIBUTE.toolName]: tool } = dimensions;
      this.#instruments.countObjection({ ...what, [ATTRIBUTE.agentName]: agent, [ATTRIBUTE.toolName]: tool }, context);
      // Text that was refused has its own event already.
      if (!span.isRecording() || (open.kind === 'run' && objection.kind === 'refuse')) continue;
      const place = 'sequence' in objection && { [ATTRIBUTE.sequence]: objection.sequence };
      const why = this.#content && { [ATTRIBUTE.reason]: this.#content.text(objection.reason) };
      span.addEvent(EVENT.objection, { ...what, ...place, ...why }, time);
    }
  }

  /** Numbers and booleans are measurements. Anything else that a tool attached may be content. */
  #customMetrics({ customMetrics }: ToolCallDiagnostics): Attributes {
    const attributes: Attributes = {};
    for (const [key, value] of Object.entries(customMetrics)) {
      const measured = typeof value === 'number' || typeof value === 'boolean';
      if (!measured && !this.#content) continue;
      for (const [name, json] of Object.entries(this.#redactor.json({ [key]: toPlainJson(value) }) as object)) {
        attributes[`${ATTRIBUTE.customMetric}.${name}`] = typeof json === 'object' ? JSON.stringify(json) : json;
      }
    }
    return attributes;
  }

  #end(runId: string, ending: Ending & { readonly sequence?: number }, describe: (open: OpenSpan) => void): void {
    const open = this.#spans.take({ runId, sequence: ending.sequence });
    if (!open) return;
    const { kind, span, dimensions, context, startedAt } = open;
    try {
      describe(open);
      span.setAttributes(dimensions);
      if (dimensions[ATTRIBUTE.errorType] !== undefined) this.#markFailed(open, ending);
      this.#instruments.record(kind, (ending.completedAt - startedAt) / 1000, dimensions, context);
    } finally {
      span.end(ending.completedAt);
    }
  }

  #markFailed({ span }: OpenSpan, { errorMessage, error, completedAt }: Ending): void {
    // An error's message often quotes arguments or a prompt, and a stack begins with the message.
    const content = span.isRecording() ? this.#content : undefined;
    span.setStatus({ code: SpanStatusCode.ERROR, message: content?.text(errorMessage ?? '') });
    if (!content || !isError(error)) return;
    const attributes = {
      [ATTRIBUTE.exceptionType]: errorClassOf(error),
      [ATTRIBUTE.exceptionMessage]: content.text(toPlainText(peek(error, 'message') ?? '')),
      [ATTRIBUTE.exceptionStack]: content.text(toPlainText(peek(error, 'stack') ?? '')),
    };
    span.addEvent(EVENT.exception, attributes, completedAt);
  }
}
