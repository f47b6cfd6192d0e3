import { Agent, requireEvidence, requireSource } from 'onrecord';
import { demoModel } from './scripted-model';
import { listOrders, refund } from './tools.gen';

export const agent = new Agent({
  name: 'refund-desk',
  model: demoModel, // For a real model, put it here: openai('gpt-5')
  instructions: "You work at a shop's refund desk. Look up the customer's orders before you refund one. Be brief.",
  tools: [listOrders, refund.withOptions({ needsApproval: true })],
  checks: { '*': requireSource() },
  checkAnswer: requireEvidence(),
});
