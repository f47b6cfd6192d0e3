// Runs the coding agent, and saves its records if given a file. Run: npx tsx examples/coding/main.ts [records.json]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunEvent } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { nodeTest, openWorkspace } from './coder.js';
import { scriptFor } from './script.js';

function show(event: RunEvent): void {
  if (event.type === 'answer-withdrawn') console.log(`withdrawn: ${event.text}\n  ${event.reason}`);
  if (event.type !== 'tool-call-end') return;
  const { toolName, outcome, succeeded, check, resultText } = event.call;
  console.log(`${toolName}: ${outcome}`);
  if (!succeeded) console.log(`  ${check?.reason ?? resultText}`);
}

const { folder, coder, close } = await openWorkspace();
console.log(`Working in ${folder}\n`);
try {
  const path = join(folder, 'median.js');
  const agent = coder({ model: scriptedModel(scriptFor(path)), onEvent: show });
  // A replay has to know which folder the record speaks of.
  const metadata = { folder };

  const first = await agent.run(`${path} gives wrong answers. Fix it, and submit the change.`, { metadata });
  for (const pending of first.pendingApprovals)
    console.log(`paused: approve ${pending.toolName} ${JSON.stringify(pending.arguments)}? Yes.`);
  const approvals = Object.fromEntries(first.pendingApprovals.map(({ approvalId }) => [approvalId, true]));
  const last = await agent.run(first.messages, { approvals, history: [first.diagnostics], metadata });

  console.log(`answer: ${last.text}\n\nOn disk, node --test exits with ${nodeTest(folder).exitCode}.`);
  const [, , file] = process.argv;
  if (file) writeFileSync(file, JSON.stringify([first.diagnostics, last.diagnostics]));
} finally {
  await close();
}
