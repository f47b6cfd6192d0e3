import {
  generateText,
  type InferAgentUIMessage,
  isStepCount,
  type LanguageModel,
  Output,
  streamText,
  ToolLoopAgent,
  tool,
} from 'ai';
import {
  type Decimal,
  fail,
  tool as ownTool,
  requireEvidence,
  requireKnownValue,
  requireSource,
  requireSuccess,
  shape,
} from 'onrecord';
import { toAiSdkTools, withRecord } from 'onrecord/ai-sdk';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

declare const model: LanguageModel;

const weather = tool({
  inputSchema: z.object({ city: z.string() }),
  execute: async ({ city }) => ({ city, degrees: 20 }),
});
const refund = ownTool({
  name: 'refund',
  parameters: shape.object({ id: shape.int64(), amount: shape.decimal() }),
  execute: ({ id, amount }) => (amount.isZero() ? fail('Nothing to refund.') : { id: BigInt(id) }),
});
const tools = { weather, ...toAiSdkTools({ refund }) };

// The result and the callbacks are typed as they are without withRecord, and each check by its tool.
const result = await generateText(
  withRecord(
    {
      model,
      prompt: 'Go.',
      tools,
      stopWhen: isStepCount(3),
      output: Output.object({ schema: z.object({ total: z.number() }) }),
      runtimeContext: { user: 'ana' },
      toolApproval: { weather: ({ city }) => (city.length > 9 ? 'user-approval' : undefined) },
      onStepEnd(step) {
        expectTypeOf(step.staticToolCalls[0]?.toolName).toEqualTypeOf<'weather' | 'refund' | undefined>();
      },
    },
    {
      readOnly: ['weather'],
      failsWhen: { weather: ({ degrees }: { degrees: number }) => degrees < -273 },
      checkAnswer: [requireEvidence(), (answer) => void expectTypeOf(answer).toEqualTypeOf<{ total: number }>()],
      checks: {
        '*': [requireSource(), (args) => void expectTypeOf(args.anything).toBeUnknown()],
        weather(args, _diagnostics, { context }) {
          expectTypeOf(args).toEqualTypeOf<{ city: string }>();
          expectTypeOf(context).toEqualTypeOf<{ user: string }>();
        },
        refund: [
          requireKnownValue('id'),
          requireSuccess('weather', { when: ({ amount }) => amount.gt(100) }),
          (args) => {
            expectTypeOf(args.id).toExtend<bigint>();
            expectTypeOf(args.amount).toEqualTypeOf<Decimal>();
          },
        ],
      },
    },
  ),
);
expectTypeOf(result.output).toEqualTypeOf<{ total: number }>();
for (const each of result.staticToolResults) {
  if (each.toolName === 'weather') expectTypeOf(each.output).toEqualTypeOf<{ city: string; degrees: number }>();
  // The AI SDK holds our tools' values as JSON.
  else expectTypeOf([each.input.id, each.input.amount, each.output.id]).toEqualTypeOf<string[]>();
}

const stream = streamText(
  withRecord(
    { model, messages: [], tools, onChunk: ({ chunk }) => void chunk.type },
    {
      context: { tenant: 7 },
      checks: { weather: (_args, _diagnostics, { context }) => void context.tenant.toFixed() },
    },
  ),
);
expectTypeOf(await stream.staticToolCalls).toEqualTypeOf(
  await streamText({ model, messages: [], tools }).staticToolCalls,
);
expectTypeOf(await stream.output).toEqualTypeOf<string>();
expectTypeOf((await generateText(withRecord({ model, prompt: 'No tools.' }))).output).toEqualTypeOf<string>();

const settings = { model, tools, callOptionsSchema: z.object({ user: z.string() }) };
const agent = new ToolLoopAgent(
  withRecord(
    { ...settings, prepareCall: ({ options, ...call }) => ({ ...call, instructions: options.user.toUpperCase() }) },
    { checks: { weather: ({ city }) => void expectTypeOf(city).toEqualTypeOf<string>() } },
  ),
);
const bare = new ToolLoopAgent(settings);
expectTypeOf<InferAgentUIMessage<typeof agent>>().toEqualTypeOf<InferAgentUIMessage<typeof bare>>();
await agent.generate({ prompt: 'Go.', options: { user: 'ana' } });
// @ts-expect-error The call options keep their type.
await agent.generate({ prompt: 'Go.', options: { user: 7 } });
const counting = new ToolLoopAgent(withRecord({ model, tools, output: Output.array({ element: z.number() }) }));
expectTypeOf((await counting.generate({ prompt: 'Go.' })).output).toEqualTypeOf<number[]>();
await generateText({ ...withRecord({ model, tools }), prompt: 'Shared options.' });

const options = { model, prompt: 'Go.', tools };
// @ts-expect-error No tool has this name.
withRecord(options, { checks: { wether() {} } });
// @ts-expect-error A correction has the tool's arguments.
withRecord(options, { checks: { weather: () => ({ correct: { city: 7 }, reason: '' }) } });
// @ts-expect-error The tool has no such parameter.
withRecord(options, { checks: { refund: requireKnownValue('orderId') } });
// @ts-expect-error The host's options are still checked.
withRecord({ ...options, activeTools: ['wether'] });
