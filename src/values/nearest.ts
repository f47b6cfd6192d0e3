/** A name without its case and separators: `dry_run`, `dry-run` and `DryRun` all give `dryrun`. */
export function foldName(name: string): string {
  return name.replace(/[\s_.-]/g, '').toLowerCase();
}

/** Returns the known name that is closest to `name`, or undefined if none is close. */
export function nearest(name: string, known: Iterable<string>): string | undefined {
  // The comparison takes quadratic time, and a name this long is not a typo.
  if (name.length > 128) return undefined;
  const wanted = foldName(name);
  let best: string | undefined;
  let bestScore = Number.POSITIVE_INFINITY;
  for (const candidate of known) {
    const folded = foldName(candidate);
    const longer = Math.max(wanted.length, folded.length);
    const overlaps =
      Math.min(wanted.length, folded.length) >= 2 && (folded.includes(wanted) || wanted.includes(folded));
    if (!overlaps && Math.abs(wanted.length - folded.length) > longer * 0.4) continue;
    const distance = editDistance(wanted, folded);
    if (distance < bestScore && (distance <= longer * 0.4 || overlaps)) {
      best = candidate;
      bestScore = distance;
    }
  }
  return best;
}

/** Counts the insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`. */
export function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = (previous[j - 1] as number) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const swap = swapped ? (older[j - 2] as number) + 1 : replace;
      row.push(Math.min(replace, swap, (previous[j] as number) + 1, (row[j - 1] as number) + 1));
    }
    older = previous;
    previous = row;
  }
  return previous[b.length] as number;
}
