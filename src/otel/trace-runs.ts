import { type MeterProvider, type TracerProvider, trace } from '@opentelemetry/api';
import { addContextWrapper, observeRuns } from '../diagnostics/live/observers.js';
import { type Redact, Redactor } from '../redaction/redaction.js';
import { checkKeys } from '../values/check-options.js';
import { processWide } from '../values/process-wide.js';
import { Instruments, SCOPE } from './instruments.js';
import { RunTracer } from './run-tracer.js';
import { SpanTree } from './span-tree.js';

/** The options of `traceRuns`. */
export interface TraceRunsOptions {
  /** If true, spans also carry messages, arguments, results and error messages. Defaults to false. */
  readonly content?: boolean | undefined;
  /** Secrets to keep out of content, metadata and conversation ids. The store takes the same rules. */
  readonly redact?: Redact;
  /** Where spans go. Defaults to the global tracer provider, even one that is registered later. */
  readonly tracerProvider?: TracerProvider | undefined;
  /** Where metrics go. Defaults to the global meter provider, even one that is registered later. */
  readonly meterProvider?: MeterProvider | undefined;
}

const latest = processWide<{ stop?: () => void }>('otel', () => ({}));

/**
 * Reports every run that starts from now on as OpenTelemetry spans and metrics, following the GenAI conventions. It
 * covers `Agent`, `recordRun` and every adapter. Calling it again replaces the earlier call, so a reloaded module does
 * not report everything twice.
 * @returns A function that stops tracing. Runs that have already started are traced to their end.
 * @throws TypeError if an option is invalid.
 */
export function traceRuns(options: TraceRunsOptions = {}): () => void {
  checkKeys('traceRuns', options, { content: 1, redact: 1, tracerProvider: 1, meterProvider: 1 });
  const { content = false, redact, tracerProvider = trace.getTracerProvider(), meterProvider } = options;
  // The string "false", straight from the environment, would otherwise opt in.
  if (typeof content !== 'boolean')
    throw new TypeError(`The \`content\` option of traceRuns must be true or false, not ${JSON.stringify(content)}.`);
  const spans = new SpanTree(tracerProvider.getTracer(SCOPE));
  const tracer = new RunTracer(spans, new Instruments(meterProvider), new Redactor(redact), content);
  let stopping = false;

  const detachers = [
    addContextWrapper((activity, work) => spans.within(activity, work)),
    observeRuns((event) => {
      const { type, parentRunId } = event;
      if (type === 'run-start' && (parentRunId === null ? stopping : !spans.find({ runId: parentRunId }))) return;
      tracer.observe(event);
      if (stopping) stop();
    }),
  ];
  function stop(): void {
    stopping = true;
    if (spans.empty) for (const detach of detachers) detach();
  }

  latest.stop?.();
  latest.stop = stop;
  return stop;
}
