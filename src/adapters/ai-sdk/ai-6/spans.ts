// The little of OpenTelemetry that following ai 6 takes. It is stated here, since @opentelemetry/api is an optional peer.

/** The methods that ai 6 may call on a span. */
const METHODS = [
  'spanContext',
  'setAttribute',
  'setAttributes',
  'addEvent',
  'addLink',
  'addLinks',
  'setStatus',
  'updateName',
  'isRecording',
  'recordException',
  'end',
] as const;

export type Span = Record<(typeof METHODS)[number], (...args: unknown[]) => unknown>;

export interface Tracer {
  startActiveSpan<T>(
    name: string,
    options: { readonly attributes: Readonly<Record<string, unknown>> },
    work: (span: Span) => PromiseLike<T>,
  ): PromiseLike<T>;
}

function spanOf(call: (method: keyof Span, args: unknown[]) => unknown): Span {
  return Object.fromEntries(METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)])) as Span;
}

const NO_SPAN = spanOf(() => undefined);
const NO_TRACER: Tracer = { startActiveSpan: (_name, _options, work) => work(NO_SPAN) };

/** Where every copy of @opentelemetry/api 1.x keeps what has been registered. */
const REGISTRY = Symbol.for('opentelemetry.js.api.1');

/** The tracer that ai 6 would use with these telemetry settings. */
export function tracerFor(settings: { isEnabled?: boolean; tracer?: Tracer } | undefined): Tracer {
  if (!settings?.isEnabled) return NO_TRACER;
  return settings.tracer ?? Reflect.get(globalThis, REGISTRY)?.trace?.getTracer('ai') ?? NO_TRACER;
}

/** A span that passes everything on to `span`, and calls `onEnd` when it is ended. */
export function withEndHook(span: Span, onEnd: () => void): Span {
  return spanOf((method, args) => {
    if (method === 'end') onEnd();
    return span[method]?.(...args);
  });
}
