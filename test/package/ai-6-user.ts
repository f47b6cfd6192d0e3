// A user's program for ai 6. ai-6.check.ts compiles it against the packed package, and runs it.
import {
  createUIMessageStreamResponse,
  generateText,
  type InferAgentUIMessage,
  Output,
  stepCountIs,
  streamText,
  ToolLoopAgent,
  tool,
} from 'ai';
import { Agent, type Decimal, tool as ownTool, requireKnownValue, shape } from 'onrecord';
import { chatRoute, toAiSdkTools, toUIMessageStream, withRecord } from 'onrecord/ai-sdk';
import type { Conversations } from 'onrecord/conversations';
import { scriptedModel } from 'onrecord/testing';
import { z } from 'zod';

/** It compiles only if the two types are the same, so `any` does not pass. */
function same<A, B>(_proof: (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false) {}

const refunding = { calls: [{ name: 'refund', args: '{"id":9007199254740993,"amount":19.90}' }] };
const scripted = scriptedModel([
  refunding,
  { calls: [{ name: 'findOrder', args: { email: 'a@b.c' } }] },
  refunding,
  'Done.',
]);
const model = { ...scripted, specificationVersion: 'v3' as const };

const findOrder = tool({ inputSchema: z.object({ email: z.string() }), execute: () => ({ id: 9007199254740993n }) });
const refund = ownTool({
  name: 'refund',
  parameters: shape.object({ id: shape.int64(), amount: shape.decimal() }),
  execute: ({ id }) => `Refunded ${id}.`,
});
const tools = { findOrder, ...toAiSdkTools({ refund }) };

const stream = streamText(
  withRecord(
    { model, tools, system: 'Be brief.', prompt: 'Refund my order.', stopWhen: stepCountIs(5) },
    {
      checks: { refund: requireKnownValue('id') },
      onRecord({ toolCalls }) {
        for (const call of toolCalls) console.log(call.toolName, call.outcome);
        console.log(toolCalls.at(-1)?.resultText);
      },
    },
  ),
);
await stream.consumeStream();

/** This is only compiled. */
export async function types(chats: Conversations): Promise<void> {
  const result = await generateText(
    withRecord(
      {
        model,
        tools,
        prompt: 'Go.',
        output: Output.object({ schema: z.object({ total: z.number() }) }),
        experimental_include: { responseBody: false },
        onStepFinish: ({ staticToolCalls: [call] }) => same<typeof call.toolName, 'findOrder' | 'refund'>(true),
      },
      {
        context: { user: 'ana' },
        checkAnswer: (answer) => same<typeof answer, { total: number }>(true),
        checks: {
          findOrder: (args, _record, { context }) =>
            same<[typeof args, typeof context], [{ email: string }, { user: string }]>(true),
          refund: ({ amount }) => same<typeof amount, Decimal>(true),
        },
      },
    ),
  );
  same<typeof result.output, { total: number }>(true);
  same<Awaited<typeof stream.output>, string>(true);
  for (const each of result.staticToolResults) if (each.toolName === 'refund') same<typeof each.input.id, string>(true);

  const settings = { model, tools, callOptionsSchema: z.object({ user: z.string() }) };
  const agent = new ToolLoopAgent(
    withRecord(
      { ...settings, prepareCall: ({ options, ...call }) => ({ ...call, instructions: options.user.toUpperCase() }) },
      { checks: { findOrder: ({ email }) => same<typeof email, string>(true) } },
    ),
  );
  const bare = new ToolLoopAgent(settings);
  same<InferAgentUIMessage<typeof agent>, InferAgentUIMessage<typeof bare>>(true);
  // @ts-expect-error The call options keep their type.
  await agent.generate({ prompt: 'Go.', options: { user: 7 } });
  await generateText({ ...withRecord({ model, tools }), prompt: 'Shared options.' });

  const options = { model, tools, prompt: 'Go.' };
  // @ts-expect-error No tool has this name.
  withRecord(options, { checks: { refnud() {} } });
  // @ts-expect-error The AI SDK's options are still checked.
  withRecord({ ...options, activeTools: ['refnud'] });
  // @ts-expect-error ai 6 has no such option.
  withRecord({ ...options, toolApproval: { refund: 'denied' } });

  const own = new Agent({ name: 'clerk', model, tools: { findOrder, refund } });
  createUIMessageStreamResponse({ stream: toUIMessageStream(own.stream('Go.')) });
  chatRoute({ chats, agent: own, owner: () => 'ana' });
}
