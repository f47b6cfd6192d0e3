// An airline desk whose policy is enforced by checks. Run: npx tsx examples/airline/main.ts
import { Agent, type Message, type RunDiagnostics, type RunEvent, requireEvidence, requireSource } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';
import { context, reservations, tools } from './desk.js';
import { policy } from './policy.js';
import { conversation } from './script.js';

function show(event: RunEvent): void {
  if (event.type === 'answer-withdrawn') console.log(`  withdrawn: ${event.text}\n    ${event.reason}`);
  if (event.type !== 'tool-call-end') return;
  const { toolName, outcome, succeeded, check, resultText } = event.call;
  console.log(`  ${toolName}: ${outcome}`);
  if (!succeeded) console.log(`    ${check?.reason ?? resultText}`);
}

const agent = new Agent({
  name: 'desk',
  model: scriptedModel(conversation.flatMap(({ model }) => model)),
  instructions: 'You work at an airline desk. Book, change and cancel reservations.',
  tools,
  checks: { ...policy, '*': requireSource() },
  checkAnswer: requireEvidence(),
  // This stands for a supervisor. Without `approve`, the run pauses until someone decides.
  approve({ reason }) {
    console.log(`  supervisor: ${reason} Approved.`);
    return true;
  },
  onEvent: show,
});

let messages: Message[] = [];
const history: RunDiagnostics[] = [];
for (const { customer } of conversation) {
  console.log(`Customer: ${customer}`);
  const result = await agent.run([...messages, { role: 'user', content: customer }], { context, history });
  console.log(`Desk: ${result.text}\n`);
  messages = result.messages;
  history.push(result.diagnostics);
}
console.log(`In the database: ${[...reservations].map(([id, { status }]) => `${id} ${status}`).join(', ')}.`);
