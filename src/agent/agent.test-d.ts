import { anthropic } from '@ai-sdk/anthropic';
import type { MCPClient } from '@ai-sdk/mcp';
import { openai } from '@ai-sdk/openai';
import { type ToolSet as AiToolSet, tool as aiTool, dynamicTool, isStepCount, jsonSchema, type ModelMessage } from 'ai';
import {
  Agent,
  callsTo,
  type Failure,
  fail,
  type LanguageModel,
  limitRepeats,
  type RunDiagnostics,
  requireKnownValue,
  requireSuccess,
  shape,
  type Tool,
  type ToolContext,
  tool,
} from 'onrecord';
import { expectTypeOf } from 'vitest';
import { z } from 'zod';

declare const model: LanguageModel;
declare const diagnostics: RunDiagnostics;

const edit = tool({
  name: 'edit',
  parameters: shape.object({ file: shape.string(), line: shape.int64() }),
  execute: async ({ line }) => (line > 0n ? { changed: line } : fail('No such line.')),
});
const report = tool({
  name: 'report',
  parameters: z.object({ file: z.string(), done: z.boolean() }),
  execute: () => 'noted',
});

// A call is typed by its tool, and narrowed by `succeeded`.
for (const call of callsTo(diagnostics, edit)) {
  if (call.succeeded) expectTypeOf([call.arguments.line, call.result.changed]).toEqualTypeOf<bigint[]>();
  else expectTypeOf(call.result).toExtend<Failure | undefined>();
}
declare function lookUp(id: bigint): Promise<{ total: number }>;
for (const call of callsTo(diagnostics, lookUp)) if (call.succeeded) expectTypeOf(call.result.total).toBeNumber();

// Checks are typed by the tool that they guard.
report.withCheck((args) => ({ correct: { ...args, done: false }, reason: 'Not done.' }));
report.withCheck(
  requireSuccess(edit, { when: (args) => args.done, where: (call, args) => call.arguments.file === args.file }),
);
report
  .withCheck(requireKnownValue('file'))
  .withCheck(requireKnownValue((args) => args.file))
  .withCheck(limitRepeats(2));
// @ts-expect-error There is no such parameter.
report.withCheck(requireKnownValue('path'));
// @ts-expect-error A correction has the arguments' type.
report.withCheck((args) => ({ correct: { ...args, done: 'no' }, reason: 'Not done.' }));
// @ts-expect-error A boolean is no verdict.
report.withCheck((args) => args.done);
expectTypeOf(edit).toExtend<Tool>();

// The answer has the output schema's type.
const plain = await new Agent({ name: 'a', model, tools: { edit, report }, checkAnswer: requireSuccess(edit) }).run(
  'Go.',
);
if (!plain.paused) expectTypeOf(plain.output).toBeString();
const typed = new Agent({
  name: 'a',
  model,
  output: z.object({ total: z.int64() }),
  checkAnswer: (answer) => void expectTypeOf(answer.total).toBeBigInt(),
});
expectTypeOf((await typed.stream('Go.').result).output).toEqualTypeOf<{ total: bigint } | undefined>();

// A tool that needs a context makes every run need it, through sub-agents too.
const mine = tool({ name: 'mine', execute: (_, call: ToolContext<{ user: string }>) => call.context.user });
const personal = new Agent({ name: 'a', model, tools: [edit, mine] });
await personal.run('Go.', { context: { user: 'u' } });
// @ts-expect-error The context is missing.
await personal.run('Go.');
// @ts-expect-error The context is of another type.
await personal.run('Go.', { context: { user: 1 } });
// @ts-expect-error The sub-agent's context is missing.
await new Agent({ name: 'b', model, tools: { personal: personal.asTool({ description: 'd' }), edit } }).run('Go.');
const owned = report.withCheck((_, __, call: ToolContext<{ user: string }>) => void call.context.user);
// @ts-expect-error The check's context is missing.
await new Agent({ name: 'c', model, tools: [owned] }).run('Go.');

// Messages go to and from the AI SDK.
declare const theirs: ModelMessage[];
expectTypeOf((await typed.run(theirs)).messages).toExtend<ModelMessage[]>();
await typed.run([
  {
    role: 'user',
    content: [
      { type: 'text', text: 'See:' },
      { type: 'image', image: new Uint8Array() },
    ],
  },
]);

// A ready-made check of the answer is typed by the agent's output.
new Agent({ name: 'a', model, checkAnswer: requireSuccess(edit, { when: (text) => text.includes('fixed') }) });
new Agent({
  name: 'a',
  model,
  output: z.object({ fixed: z.boolean() }),
  checkAnswer: [requireSuccess(edit, { when: ({ fixed }) => fixed })],
});
new Agent({ name: 'a', model, output: z.object({ id: z.string() }), checkAnswer: requireKnownValue('id') });
new Agent({ name: 'a', model, output: z.object({ id: z.string() }), checkAnswer: requireSuccess(edit) });

// The AI SDK's tools stand beside ours in a record, and keep their own types.
declare const mcpClient: MCPClient;
declare const aiTools: AiToolSet;
const mixed = new Agent({
  name: 'a',
  model,
  tools: {
    mine,
    weather: aiTool({ inputSchema: z.object({ city: z.string() }), execute: ({ city }) => city.toUpperCase() }),
    dynamic: dynamicTool({ inputSchema: jsonSchema({ type: 'object' }), execute: () => 1 }),
    search: openai.tools.webSearch(),
    bash: anthropic.tools.bash_20250124({ execute: async ({ command }) => command.trim() }),
  },
  prepareStep: () => ({ tools: { mine, search: anthropic.tools.webSearch_20250305() } }),
  stopWhen: [(run) => run.toolCalls.length > 3, async () => false],
});
await mixed.run('Go.', { context: { user: 'u' }, stopWhen: (run) => callsTo(run, 'weather').length > 0 });
// @ts-expect-error One of ours still needs its context.
await mixed.run('Go.');
await new Agent({ name: 'a', model, tools: { ...aiTools, ...(await mcpClient.tools()), edit } }).run('Go.');
// @ts-expect-error An AI SDK tool has no name, so it can't stand in a list.
new Agent({ name: 'a', model, tools: [openai.tools.webSearch()] });
// @ts-expect-error The AI SDK's conditions take its steps.
new Agent({ name: 'a', model, stopWhen: isStepCount(5) });
