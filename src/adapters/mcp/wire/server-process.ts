import type { ChildProcess, SpawnOptions } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import spawn from 'cross-spawn';

/** How long output may still arrive after an exit. */
const LAST_OUTPUT_MS = 500;
/** How long a server may take to heed each request to stop. */
const GRACE_MS = 2000;

/** How a server's process ended. */
export interface Exit {
  readonly code: number | null;
  readonly signal: NodeJS.Signals | null;
  /** Why it never started. */
  readonly error?: NodeJS.ErrnoException;
  /** Words that continue "The server …". */
  readonly description: string;
}

/** A stdio server as a child process. However it ends, or fails to start, `ended` resolves. */
export class ServerProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable | null;
  /** Resolves when the process is gone and its output has been read. */
  readonly ended: Promise<Exit>;
  /** Whether the process itself is gone. Its last output may be unread. */
  exited = false;
  readonly #child: ChildProcess;

  constructor(
    command: string,
    args: readonly string[],
    { stderr, ...options }: Pick<SpawnOptions, 'cwd' | 'env'> & { readonly stderr: 'pipe' | 'inherit' },
  ) {
    const child = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', stderr], windowsHide: true });
    this.#child = child;
    this.stdin = child.stdin as Writable;
    this.stdout = child.stdout as Readable;
    this.stderr = child.stderr;
    // A write to a dead server fails; its exit says more.
    this.stdin.on('error', () => {});
    // With its output closed, a server can never answer again.
    this.stdout.once('end', () => void this.stop());
    this.ended = new Promise((resolve) => {
      child.on('error', (error: NodeJS.ErrnoException) => {
        if (child.pid !== undefined && error.code !== 'ENOENT') return;
        this.exited = true;
        const missing = `"${command}" was not found${options.cwd ? `, or the folder ${options.cwd} was not` : ''}`;
        const description = `could not be started: ${error.code === 'ENOENT' ? missing : error.message}`;
        resolve({ code: null, signal: null, error, description });
      });
      child.once('exit', (code, signal) => {
        this.exited = true;
        const finish = (): void => {
          clearTimeout(timer);
          for (const stream of child.stdio) stream?.destroy();
          resolve({ code, signal, description: signal ? `was ended by ${signal}` : `exited with code ${code}` });
        };
        // A process that the server started can hold its pipes open for ever.
        const timer = setTimeout(() => setImmediate(finish), LAST_OUTPUT_MS);
        child.once('close', finish);
      });
    });
  }

  kill(signal: NodeJS.Signals): void {
    if (!this.exited && this.#child.pid !== undefined) this.#child.kill(signal);
  }

  /** Stops it as the protocol asks: the end of its input, then SIGTERM, then SIGKILL. */
  async stop(): Promise<void> {
    this.stdin.end();
    const timers = (['SIGTERM', 'SIGKILL'] as const).map((signal, index) =>
      setTimeout(() => this.kill(signal), GRACE_MS * (index + 1)),
    );
    await this.ended;
    for (const timer of timers) clearTimeout(timer);
  }
}
