import { type Attributes, type Context, type Histogram, type MeterProvider, metrics } from '@opentelemetry/api';
import { HISTOGRAM } from './conventions.js';

type Kind = keyof typeof HISTOGRAM;

/** The name that spans and metrics are published under. */
export const SCOPE = 'onrecord';

/** The histograms of one meter provider, or of whichever is the global one at the time. */
export class Histograms {
  readonly #given: MeterProvider | undefined;
  #provider: MeterProvider | undefined;
  #made: Partial<Record<Kind, Histogram>> = {};

  constructor(provider: MeterProvider | undefined) {
    this.#given = provider;
  }

  record(kind: Kind, value: number, attributes: Attributes, context: Context): void {
    // Unlike a tracer, a meter that was taken before the SDK started would stay silent for good.
    const provider = this.#given ?? metrics.getMeterProvider();
    if (provider !== this.#provider) this.#made = {};
    this.#provider = provider;
    const { name, ...options } = HISTOGRAM[kind];
    this.#made[kind] ??= provider.getMeter(SCOPE).createHistogram(name, options);
    const present = Object.entries(attributes).filter(([, item]) => item !== undefined);
    this.#made[kind].record(value, Object.fromEntries(present), context);
  }
}
