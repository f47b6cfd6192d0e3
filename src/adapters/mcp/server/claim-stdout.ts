import { processWide } from '../../../values/process-wide.js';

/**
 * Sends all later output of `console.log` and `process.stdout.write` to stderr, for the rest of the process.
 * @returns The one way left to write to the real stdout.
 */
export function claimStdout(): (text: string) => Promise<void> {
  return processWide('mcp-stdout', () => {
    const { stdout, stderr } = process;
    const write = stdout.write.bind(stdout);
    stdout.write = (...args: unknown[]): boolean => {
      Reflect.apply(stderr.write, stderr, args);
      // A stream piped to stdout would otherwise wait for a drain that never comes.
      return true;
    };
    return (text: string) => new Promise<void>((resolve) => write(text, () => resolve()));
  });
}
