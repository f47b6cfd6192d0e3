import { requireEvidence } from 'onrecord';
import { audit } from 'onrecord/audit';
import { expect, test } from 'vitest';
import { agentWith, calling, doing } from '../support/agents.js';

const CLAIM = 'I have cancelled it.';
const asked = [{ role: 'user', content: 'Cancel it.' }];
const kindsIn = async (...given) => (await audit(...given)).map(({ kind }) => kind);

test.each([
  ['OpenAI chat', { messages: asked, response: { choices: [{ message: { role: 'assistant', content: CLAIM } }] } }],
  [
    'Anthropic',
    { messages: asked, response: { type: 'message', role: 'assistant', content: [{ type: 'text', text: CLAIM }] } },
  ],
  [
    'OpenAI Responses',
    {
      input: asked,
      response: { output: [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: CLAIM }] }] },
    },
  ],
])('a request to %s is audited with the response beside it', async (_, logged) => {
  expect(await kindsIn(logged)).toEqual(['unsupported_claim']);
});

test.each([
  ['listPayees', {}],
  ['payees', { readOnly: ['payees'] }],
])('in a saved run, the read %s from before its pause is no evidence', async (name, options) => {
  const tools = [doing(name, undefined, { readOnly: true }), doing('pay', undefined, { needsApproval: true })];
  const agent = agentWith([calling(name), calling('pay'), 'I sent it.'], tools, {
    checkAnswer: requireEvidence({ action: 'note' }),
  });
  const { messages, pendingApprovals } = await agent.run('Go.');
  const { diagnostics } = await agent.run(messages, { approvals: { [pendingApprovals[0].approvalId]: false } });
  expect(diagnostics.notedAnswers).toHaveLength(1);
  expect(await kindsIn(JSON.stringify(diagnostics), options)).toEqual(['unsupported_claim']);
});
