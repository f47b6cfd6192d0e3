// How every figure is sampled.

/** Whether this run only checks that the benchmarks work. */
export const isQuick = () => process.env.BENCH_QUICK === '1';

/** The middle value, or the mean of the two in the middle. */
export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Whether to take another sample, given how many there are and when the first began: eleven, but a slow subject
 * stops at three once 4 seconds have passed, and at whatever it has after 6.
 */
export function wantsSample(taken, startedAt) {
  if (isQuick()) return taken === 0;
  return taken < 11 && performance.now() - startedAt < (taken < 3 ? 6000 : 4000);
}

/** The median of one field of some results. */
export const medianOf = (results, field) => median(results.map((result) => result[field]));
