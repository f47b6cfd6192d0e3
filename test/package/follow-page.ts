// Does what a page tells its reader to do: saves its files, runs its commands, and compares what they print.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { Block } from '../support/doc-blocks.js';
import type { ModelServer } from '../support/model-server.js';
import { ownEnv } from './support.js';

const QUESTION = '(y/n) ';

const readerEnv = {
  ...Object.fromEntries(Object.entries(ownEnv).filter(([name]) => !/^(OPENAI|ONRECORD)_/.test(name))),
  // The repository's own programs, such as tsx, must not stand in for one that a page forgot to install.
  PATH: ownEnv.PATH.replace(/[^:]*node_modules\/\.bin:/g, ''),
  NO_COLOR: '1',
  DO_NOT_TRACK: '1',
  npm_config_prefer_offline: 'true',
  npm_config_loglevel: 'notice',
  npm_config_audit: 'false',
  npm_config_update_notifier: 'false',
  // With no terminal to ask in, npx would download a missing command and run it.
  npm_config_yes: 'false',
};

interface Options {
  readonly env?: Record<string, string>;
  /** The exit code to expect. The default is 0. */
  readonly exitCode?: number;
}

/** The variables that point OpenAI's provider package at a scripted server. */
export const modelEnv = (server: ModelServer) => ({ OPENAI_BASE_URL: server.url, OPENAI_API_KEY: 'test' });

/** Fails unless `printed` is the output that a page shows. A line `…` there stands for any lines. */
function expectOutput(printed: string, shown: string): void {
  const pieces = shown.split(/^…\n/m).map((piece) => piece.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  if (pieces.length === 1) expect(printed).toBe(shown);
  else expect(printed).toMatch(new RegExp(`^${pieces.join('(?:.*\\n)*')}$`));
}

/** A reader's terminal, which stays in the folder that its last commands left it in. */
export class Terminal {
  constructor(public folder: string) {}

  /** Starts some commands, and stops them when the test ends. Each of `answers` is typed at a `(y/n)` question. */
  start(commands: string, env = {}, answers: string[] = []) {
    const child = spawn('sh', ['-ec', `exec 2>&1\n${commands}\npwd >&3`], {
      cwd: this.folder,
      env: { ...readerEnv, ...env },
      stdio: ['pipe', 'pipe', 'inherit', 'pipe'],
      detached: true,
    });
    let printed = '';
    child.stdout.setEncoding('utf8').on('data', (more) => {
      printed += more;
      if (!printed.endsWith(QUESTION)) return;
      const typed = `${answers.shift() ?? ''}\n`;
      printed += typed;
      child.stdin.write(typed);
      if (answers.length === 0) child.stdin.end();
    });
    const ended = Promise.all([once(child, 'close'), text(child.stdio[3])]);
    onTestFinished(async () => {
      // The whole process group, since npx starts its command as a child.
      if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
      await ended;
    });
    return { printed: () => printed, ended };
  }

  /** Runs some commands, up to the first that fails, and gives all that they printed. */
  async run(commands: string, { env, exitCode = 0 }: Options = {}, answers: string[] = []): Promise<string> {
    const { printed, ended } = this.start(commands, env, answers);
    const [[code], folder] = await ended;
    expect(code, `${commands}\n${printed()}`).toBe(exitCode);
    this.folder = folder.trim() || this.folder;
    return printed();
  }

  /**
   * Saves each block that names a file, and runs each `sh` block. A `text` block right after an `sh` block is its
   * output, with what the reader types. Any other block fails the test. Gives what the last commands printed.
   */
  async follow(blocks: readonly Block[], options: Options = {}): Promise<string> {
    expect(blocks.map(({ language }) => language)).toContain('sh');
    const left = [...blocks];
    let printed = '';
    while (left.length > 0) {
      const { language, file, code } = left.shift();
      if (file) {
        writeFileSync(join(this.folder, file), code);
        continue;
      }
      expect(language, `This block is no file, command or output:\n${code}`).toBe('sh');
      const shown = left[0]?.language === 'text' ? left.shift().code : undefined;
      const answers = shown?.split('\n').flatMap((line) => line.split(QUESTION).slice(1));
      printed = await this.run(code, options, answers);
      if (shown !== undefined) expectOutput(printed, shown);
    }
    return printed;
  }
}
