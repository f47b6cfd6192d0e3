import { type MeterProvider, type TracerProvider, trace } from '@opentelemetry/api';
import { addContextWrapper, observeRuns } from '../diagnostics/live/observers.js';
import { type Redact, Redactor } from '../redaction/redaction.js';
import { checkKeys } from '../values/check-options.js';
import { processWide } from '../values/process-wide.js';
import { Instruments, SCOPE } from './instruments.js';
import { RunTracer } from './run-tracer.js';
import { SpanTree } from './span-tree.js';

/** What `traceRuns` exports, and where to. */
export interface TraceRunsOptions {
  /** Also exports messages, arguments, results and error messages. Default false. */
  readonly content?: boolean | undefined;
  /** What to keep out of that content, and out of metadata: the same rules as the store's. */
  readonly redact?: Redact;
  /** The default is the global one, also if it is registered later. */
  readonly tracerProvider?: TracerProvider | undefined;
  /** The default is the global one, also if it is registered later. */
  readonly meterProvider?: MeterProvider | undefined;
}

const latest = processWide<{ stop?: () => void }>('otel', () => ({}));

/**
 * Reports every run that starts from now on, in any loop or adapter, as spans and metrics by the GenAI conventions.
 * A later call takes the place of an earlier one, so a module that is reloaded does not report everything twice.
 * @returns A function that stops it. Runs that are under way are traced to their end.
 * @throws TypeError for a mistake in the options.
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
