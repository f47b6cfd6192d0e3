/** The help of `onrecord generate`. */
export const help = 'Usage: onrecord generate [paths] [options]';

/** Runs `onrecord generate`. */
export function run(): number {
  throw new Error('The generator is not built yet.');
}
