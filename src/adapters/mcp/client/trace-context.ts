/** Gives the active span as the W3C fields that MCP carries in `_meta`, or nothing if there is none. */
export type TraceContext = () => Record<string, string> | undefined;

/** Baggage is left out, since it often holds a user's data and the server may be a stranger's. */
export async function loadTraceContext(): Promise<TraceContext> {
  try {
    const { trace } = await import('@opentelemetry/api');
    return () => {
      const span = trace.getActiveSpan()?.spanContext();
      if (!span || !trace.isSpanContextValid(span)) return undefined;
      const traceparent = `00-${span.traceId}-${span.spanId}-${span.traceFlags.toString(16).padStart(2, '0')}`;
      const tracestate = span.traceState?.serialize();
      return { traceparent, ...(tracestate && { tracestate }) };
    };
  } catch {
    // OpenTelemetry is an optional peer.
    return () => undefined;
  }
}
