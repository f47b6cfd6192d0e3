// A coding agent that can't say "all tests pass" unless they do.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  Agent,
  type AgentOptions,
  limitRepeats,
  requireEvidence,
  requireSource,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';
import { connectMcp } from 'onrecord/mcp';

/** A temporary copy of the project, with the tools that work on it. */
export interface Workspace {
  readonly folder: string;
  /** An agent for this folder. */
  coder(options: Pick<AgentOptions, 'model' | 'instructions' | 'prepareStep' | 'onEvent'>): Agent;
  /** Stops the filesystem server, and removes the folder. */
  close(): Promise<void>;
}

/** Runs the tests in a folder. */
export function nodeTest(folder: string): { exitCode: number | null; tests: string[]; summary: string } {
  const { status, stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=tap'], { cwd: folder });
  const tests = String(stdout).match(/^(?:not )?ok .*/gm) ?? [];
  const took = String(stdout).match(/^# duration_ms (.*)/m)?.[1];
  return { exitCode: status, tests, summary: `${tests.length} tests in ${took} ms` };
}

// No tool is listed: any call that is not read-only voids a test run. So does a new message from the user.
const fresh = { afterWrites: true, history: false };
const saysTestsPass = (text: string): boolean => /\btests? (?:now )?pass/i.test(text);

/** Copies the project to a new folder, and starts the MCP filesystem server on it. */
export async function openWorkspace(): Promise<Workspace> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'onrecord-coding-')));
  const remove = (): void => rmSync(folder, { recursive: true, force: true });
  process.once('exit', remove);
  cpSync(new URL('project', import.meta.url), folder, { recursive: true });
  const server = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
  const files = await connectMcp({ command: process.execPath, args: [server, folder], stderr: 'ignore' });

  const runTests = tool({
    name: 'run_tests',
    description: "Run the project's tests.",
    readOnly: true,
    failsWhen: ({ exitCode }) => exitCode !== 0,
    execute: () => nodeTest(folder),
  });

  const submit = tool({
    name: 'submit',
    description: 'Hand the change in for review.',
    parameters: shape.object({ summary: shape.string() }),
    needsApproval: true,
    execute: ({ summary }) => `Submitted: ${summary}`,
  }).withCheck(requireSuccess(runTests, fresh));

  return {
    folder,
    coder: (options) =>
      new Agent({
        name: 'coder',
        instructions: `You fix bugs in the project at ${folder}.`,
        tools: { ...files.tools, runTests, submit },
        checks: { '*': [requireSource(), limitRepeats(2)] },
        checkAnswer: [requireSuccess(runTests, { ...fresh, except: submit, when: saysTestsPass }), requireEvidence()],
        ...options,
      }),
    close: () => files.close().finally(remove),
  };
}
