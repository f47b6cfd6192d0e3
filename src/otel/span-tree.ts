import {
  type Attributes,
  type Context,
  context,
  createContextKey,
  type Span,
  SpanKind,
  type Tracer,
  trace,
} from '@opentelemetry/api';
import { takeCaller } from '../diagnostics/live/caller-trace.js';
import type { Activity } from '../diagnostics/live/observers.js';
import { ATTRIBUTE, OPERATION } from './conventions.js';

/** The span of a run, a completion or a call that is under way. */
export interface OpenSpan extends Activity {
  readonly kind: keyof typeof OPERATION;
  readonly span: Span;
  /** The context in which it is the active span. */
  readonly context: Context;
  readonly startedAt: number;
  /** Its low-cardinality attributes, which its metrics carry too. */
  readonly dimensions: Attributes;
  /** The attributes that the spans of its completions and calls have too. */
  readonly handedDown?: Attributes;
  /** The seconds that a streamed completion took to its first text. */
  firstChunk?: number;
}

/** What a span starts with. */
export interface SpanStart
  extends Pick<OpenSpan, 'kind' | 'runId' | 'sequence' | 'startedAt' | 'dimensions' | 'handedDown'> {
  /** The agent, model or tool, for its name. */
  readonly subject: string;
  readonly attributes?: Attributes;
}

const ENCLOSING = createContextKey('onrecord.span');

const keyOf = ({ runId, sequence }: Activity): string => `${runId}/${sequence ?? ''}`;

/** The spans that are open, and where a new one belongs among them. */
export class SpanTree {
  readonly #tracer: Tracer;
  readonly #open = new Map<string, OpenSpan>();

  constructor(tracer: Tracer) {
    this.#tracer = tracer;
  }

  get empty(): boolean {
    return this.#open.size === 0;
  }

  find(activity: Activity): OpenSpan | undefined {
    return this.#open.get(keyOf(activity));
  }

  /** Starts a span below `parent`, or with none, below the caller's. */
  start({ subject, attributes, ...start }: SpanStart, parent: OpenSpan | undefined): void {
    const { kind, runId, sequence, startedAt } = start;
    const dimensions = { [ATTRIBUTE.operation]: OPERATION[kind], ...start.dimensions };
    const caller = kind === 'call' ? takeCaller() : undefined;
    const below = this.#contextBelow(parent);
    const above = caller ? trace.setSpanContext(below, { ...caller, traceFlags: 1, isRemote: true }) : below;
    const span = this.#tracer.startSpan(
      `${OPERATION[kind]} ${subject}`,
      {
        kind: kind === 'completion' ? SpanKind.CLIENT : SpanKind.INTERNAL,
        startTime: startedAt,
        ...(caller && parent && { links: [{ context: parent.span.spanContext() }] }),
        attributes: {
          ...dimensions,
          ...(start.handedDown ?? parent?.handedDown),
          ...attributes,
          [ATTRIBUTE.runId]: runId,
          [ATTRIBUTE.sequence]: sequence,
        },
      },
      above,
    );
    this.#open.set(keyOf(start), { ...start, dimensions, span, context: trace.setSpan(above, span) });
  }

  /** Takes a span out of the tree, for its owner to end. */
  take(activity: Activity): OpenSpan | undefined {
    const open = this.find(activity);
    this.#open.delete(keyOf(activity));
    return open;
  }

  /** Runs an activity's code with its span active, so that the spans of a tool or an HTTP client go below it. */
  within<T>(activity: Activity, work: () => T): T {
    const open = this.find(activity);
    // Store the span's key and not the `OpenSpan`, since a timer or socket can keep a context alive long after the span
    // ends.
    return open
      ? context.with(trace.setSpan(context.active(), open.span).setValue(ENCLOSING, keyOf(open)), work)
      : work();
  }

  // The active context includes spans that the user opened in between, but only the record reliably knows the parent. A
  // host's stream runs in its reader's context, and a process without a context manager has no context at all.
  #contextBelow(parent: OpenSpan | undefined): Context {
    const active = context.active();
    if (!parent) return active;
    const enclosing = this.#open.get(active.getValue(ENCLOSING) as string);
    const inCallOfParent = parent.kind === 'run' && enclosing?.kind === 'call' && enclosing.runId === parent.runId;
    return enclosing === parent || inCallOfParent ? active : parent.context;
  }
}
