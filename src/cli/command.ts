import { type ParseArgsConfig, parseArgs } from 'node:util';

/** What a command's file exports. */
export interface Command {
  /** The text that `onrecord <command> --help` prints. */
  readonly help: string;
  /** Does the work and gives the exit code. The process lives on while the command keeps a server or watcher open. */
  run(args: readonly string[]): number | Promise<number>;
}

/** A mistake on the command line. It is printed without a stack, with a pointer to the help, and exits with 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** Reads a command's options and positionals. An unknown option or a missing value throws a `UsageError`. */
export function readOptions<const Options extends NonNullable<ParseArgsConfig['options']>>(
  args: readonly string[],
  options: Options,
): ReturnType<typeof parseArgs<{ args: string[]; options: Options; allowPositionals: true }>> {
  try {
    return parseArgs({ args: [...args], options, allowPositionals: true });
  } catch (error) {
    // Node goes on to explain `--`, which is rarely what was meant.
    throw new UsageError((error as Error).message.replace(/ To specify a positional.*/s, ''), { cause: error });
  }
}
