import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { traceRuns } from 'onrecord/otel';
import { clerk, PROMPT } from './clerk.js';

export async function work() {
  const exporter = new InMemorySpanExporter();
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
  const stop = traceRuns({ tracerProvider });
  await clerk().run(PROMPT);
  stop();
  await tracerProvider.forceFlush();
  const spans = exporter.getFinishedSpans();
  const root = spans.find((span) => !span.parentSpanContext)?.spanContext().spanId;
  const children = spans.filter((span) => span.parentSpanContext?.spanId === root);
  return children.map(({ name }) => name).filter((name) => name.startsWith('execute_tool'));
}
