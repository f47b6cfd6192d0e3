import {
  type Attributes,
  type Context,
  type Counter,
  type Histogram,
  type Meter,
  type MeterProvider,
  metrics,
} from '@opentelemetry/api';
import { HISTOGRAM, OBJECTIONS } from './conventions.js';

type Kind = keyof typeof HISTOGRAM;

/** A provider's instruments, each made on first use. */
interface Made extends Partial<Record<Kind, Histogram>> {
  readonly provider: MeterProvider;
  readonly meter: Meter;
  counter?: Counter;
}

/** The name that spans and metrics are published under. */
export const SCOPE = 'onrecord';

const present = (attributes: Attributes): Attributes =>
  Object.fromEntries(Object.entries(attributes).filter(([, item]) => item !== undefined));

/** The histograms and the counter of one meter provider, or of whichever is the global one at the time. */
export class Instruments {
  readonly #given: MeterProvider | undefined;
  #made: Made | undefined;

  constructor(provider: MeterProvider | undefined) {
    this.#given = provider;
  }

  record(kind: Kind, value: number, attributes: Attributes, context: Context): void {
    const made = this.#current();
    const { name, ...options } = HISTOGRAM[kind];
    made[kind] ??= made.meter.createHistogram(name, options);
    made[kind].record(value, present(attributes), context);
  }

  countObjection(attributes: Attributes, context: Context): void {
    const made = this.#current();
    const { name, ...options } = OBJECTIONS;
    made.counter ??= made.meter.createCounter(name, options);
    made.counter.add(1, present(attributes), context);
  }

  #current(): Made {
    // Unlike a tracer, a meter that was taken before the SDK started would stay silent for good.
    const provider = this.#given ?? metrics.getMeterProvider();
    if (this.#made?.provider !== provider) this.#made = { provider, meter: provider.getMeter(SCOPE) };
    return this.#made;
  }
}
