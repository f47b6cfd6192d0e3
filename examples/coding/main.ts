// A coding agent that can't say "all tests pass" unless they do. Run: npx tsx examples/coding/main.ts
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  Agent,
  limitRepeats,
  type RunEvent,
  requireEvidence,
  requireSource,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';
import { connectMcp } from 'onrecord/mcp';
import { scriptedModel } from 'onrecord/testing';
import { script } from './script.js';

const folder = mkdtempSync(join(tmpdir(), 'onrecord-coding-'));
process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
cpSync(new URL('project', import.meta.url), folder, { recursive: true });
console.log(`Working in ${folder}\n`);

function nodeTest(): { exitCode: number | null; tests: string[] } {
  const { status, stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=tap'], { cwd: folder });
  return { exitCode: status, tests: String(stdout).match(/^(?:not )?ok .*/gm) ?? [] };
}

const runTests = tool({
  name: 'run_tests',
  description: "Run the project's tests.",
  readOnly: true,
  failsWhen: ({ exitCode }) => exitCode !== 0,
  execute: nodeTest,
});

// No tool is listed: any call that is not read-only voids a test run. So does a new message from the user.
const fresh = { afterWrites: true, history: false };
const saysTestsPass = (text: string): boolean => /\btests? (?:now )?pass/i.test(text);

const submit = tool({
  name: 'submit',
  description: 'Hand the change in for review.',
  parameters: shape.object({ summary: shape.string() }),
  needsApproval: true,
  execute: ({ summary }) => `Submitted: ${summary}`,
}).withCheck(requireSuccess(runTests, fresh));

function show(event: RunEvent): void {
  if (event.type === 'answer-withdrawn') console.log(`withdrawn: ${event.text}\n  ${event.reason}`);
  if (event.type !== 'tool-call-end') return;
  const { toolName, outcome, succeeded, check, resultText } = event.call;
  console.log(`${toolName}: ${outcome}`);
  if (!succeeded) console.log(`  ${check?.reason ?? resultText}`);
}

const server = createRequire(import.meta.url).resolve('@modelcontextprotocol/server-filesystem/dist/index.js');
const files = await connectMcp({ command: process.execPath, args: [server, folder], stderr: 'ignore' });
try {
  const agent = new Agent({
    name: 'coder',
    model: scriptedModel(script),
    tools: { ...files.tools, runTests, submit },
    checks: { '*': [requireSource(), limitRepeats(2)] },
    checkAnswer: [requireSuccess(runTests, { ...fresh, except: submit, when: saysTestsPass }), requireEvidence()],
    onEvent: show,
  });

  const first = await agent.run('median.js gives wrong answers. Fix it, and submit the change.');
  for (const pending of first.pendingApprovals)
    console.log(`paused: approve ${pending.toolName} ${JSON.stringify(pending.arguments)}? Yes.`);
  const approvals = Object.fromEntries(first.pendingApprovals.map(({ approvalId }) => [approvalId, true]));
  const last = first.paused ? await agent.run(first.messages, { approvals, history: [first.diagnostics] }) : first;

  console.log(`answer: ${last.text}\n\nOn disk, node --test exits with ${nodeTest().exitCode}.`);
} finally {
  await files.close();
}
