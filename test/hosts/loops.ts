/** Our own loop and the three real hosts behind one interface, each with the same scripted model on loopback. */

import * as agents from '@openai/agents';
import * as ai from 'ai';
import * as langchain from 'langchain';
import { Agent, type Check, type Prices, type RunEvent, type RunObserver, type Tool, tool } from 'onrecord';
import { toAiSdkTools, withRecord as withAiSdk } from 'onrecord/ai-sdk';
import { toLangChainTools, withRecord as withLangChain } from 'onrecord/langchain';
import { toAgentsTools, withRecord as withAgents } from 'onrecord/openai-agents';
import { expect } from 'vitest';
import type { z } from 'zod';
import type { ModelServer, Script } from '../support/model-server.js';
import { agentsProvider } from './agents-provider.js';
import { addedBy, spelled, streamOf } from './ai-major.js';
import { langChainModel } from './langchain-model.js';
import { eventually, serve } from './serve.js';

// biome-ignore lint/suspicious/noExplicitAny: one table of tools serves four type systems
type Loose = any;

/** A tool that is to be written with the host's own `tool()`. */
export interface NativeTool {
  schema: z.ZodObject;
  execute: (args: Loose) => unknown;
}

/** An agent, in terms that every loop has. */
export interface Setup {
  server: ModelServer;
  streamed: boolean;
  /** A model of the kind that the loop takes, in the place of its usual one. */
  model?: Loose;
  name?: string;
  input?: string;
  instructions?: string;
  native?: Record<string, NativeTool>;
  own?: Record<string, Tool<Loose, unknown, never>>;
  checks?: Record<string, Check<Loose, Loose>>;
  /** These four are for the hosts alone. */
  readOnly?: Loose;
  failsWhen?: Loose;
  checkAnswer?: Loose;
  maxAnswerRetries?: number;
  /** Is given all that the host hands its caller: each piece of a stream, and the messages at the end. */
  onOutput?: (output: unknown) => void;
  jsonForString?: 'accept' | 'refuse';
  context?: object;
  prices?: Prices;
  signal?: AbortSignal;
  onEvent?: RunObserver;
}

/** Runs an agent to its end and gives its answer, or rejects as the host does. */
export type Loop = (setup: Setup) => Promise<string>;

const own: Loop = async ({
  server,
  model = server.model(),
  streamed,
  name = 'clerk',
  input = 'Go.',
  instructions,
  native = {},
  own = {},
  checks = {},
  jsonForString,
  ...options
}) => {
  const made = Object.entries(native).map(([name, { schema, execute }]) => tool({ name, parameters: schema, execute }));
  const tools = [...made, ...Object.values(own)].map((each: Loose) =>
    checks[each.name] ? each.withCheck(checks[each.name]) : each,
  );
  const agent = new Agent({ name, model, instructions, tools, jsonForString, maxRetries: 0 });
  return (await (streamed ? agent.stream(input, options).result : agent.run(input, options))).text;
};

const aiSdk: Loop = async ({
  server,
  model = server.model(),
  streamed,
  name = 'clerk',
  input = 'Go.',
  instructions,
  native = {},
  own = {},
  signal,
  onOutput,
  ...record
}) => {
  const made = Object.entries(native).map(([name, { schema, execute }]) => [
    name,
    ai.tool({ inputSchema: schema, execute }),
  ]);
  const tools = { ...Object.fromEntries(made), ...toAiSdkTools(own) };
  const given = {
    model,
    tools,
    instructions,
    prompt: input,
    stopWhen: ai.stepCountIs(9),
    maxRetries: 0,
    abortSignal: signal,
    // ai 7 leaves the requests out of its steps by default.
    experimental_include: { requestBody: false },
  };
  const options = withAiSdk(spelled({ ...given, onError: () => {} }), { agentName: name, ...record });
  if (!streamed) {
    const result = await ai.generateText(options);
    onOutput?.(await addedBy(result));
    return result.text;
  }
  const result = ai.streamText(options);
  const parts = [];
  for await (const part of streamOf(result)) parts.push(part);
  onOutput?.(parts);
  const failure = parts.find((part) => part.type === 'error' || part.type === 'abort');
  if (failure) throw failure.type === 'error' ? failure.error : signal?.reason;
  return result.text;
};

function openAiAgents(useResponses: boolean): Loop {
  return async ({
    server,
    model = 'scripted-model',
    streamed,
    name = 'clerk',
    input = 'Go.',
    instructions,
    native = {},
    own = {},
    signal,
    context,
    onOutput,
    ...record
  }) => {
    const made = Object.entries(native).map(([name, { schema, execute }]) =>
      agents.tool({ name, description: name, parameters: schema, execute }),
    );
    const agent = new agents.Agent({ name, model, instructions, tools: [...made, ...toAgentsTools(own)] });
    const runner = new agents.Runner({ modelProvider: agentsProvider(server, useResponses), tracingDisabled: true });
    if (!streamed) {
      const { finalOutput, history } = await withAgents(() => runner.run(agent, input, { signal, context }), record);
      onOutput?.(history);
      return finalOutput ?? '';
    }
    const result = await withAgents(() => runner.run(agent, input, { signal, context, stream: true }), record);
    for await (const event of result) onOutput?.(event);
    await result.completed;
    signal?.throwIfAborted();
    return result.finalOutput ?? '';
  };
}

function langChain(useResponses: boolean): Loop {
  return async ({
    server,
    model = langChainModel(server, useResponses),
    streamed,
    name = 'clerk',
    input = 'Go.',
    instructions,
    native = {},
    own = {},
    signal,
    context,
    onOutput,
    ...record
  }) => {
    const made = Object.entries(native).map(([name, { schema, execute }]) => langchain.tool(execute, { name, schema }));
    const agent = withLangChain(
      langchain.createAgent({ name, model, systemPrompt: instructions, tools: [...made, ...toLangChainTools(own)] }),
      record,
    );
    const state = { messages: [{ role: 'user', content: input }] };
    if (!streamed) {
      const { messages } = await agent.invoke(state, { signal, context });
      onOutput?.(messages);
      return messages.at(-1)?.text ?? '';
    }
    let last: Loose;
    for await (const [mode, chunk] of await agent.stream(state, {
      signal,
      context,
      streamMode: ['messages', 'values'],
    })) {
      onOutput?.(chunk);
      if (mode === 'values') last = chunk;
    }
    return last.messages.at(-1).text;
  };
}

/** Every loop, by its name in the docs. */
export const loops = {
  onrecord: own,
  'AI SDK': aiSdk,
  'OpenAI Agents': openAiAgents(false),
  'OpenAI Agents, Responses API': openAiAgents(true),
  LangChain: langChain(false),
  'LangChain, Responses API': langChain(true),
};

/** Each host, streamed and not. */
export const hostCases = Object.entries(loops)
  .filter(([name]) => name !== 'onrecord')
  .flatMap(([name, loop]) => [false, true].map((streamed) => ({ name, loop, streamed })));

/** Plays a script through a loop, and gives all that the model, the caller and the record got. */
export async function watched(loop: Loop, script: Script, setup: Omit<Setup, 'server'>) {
  const server = await serve(script);
  const events: RunEvent[] = [];
  let handed = '';
  const onOutput = (output: unknown) => {
    handed += JSON.stringify(output);
  };
  const end: { answer?: string; error?: unknown } = await loop({
    server,
    onOutput,
    onEvent: (event) => void events.push(event),
    ...setup,
  }).then(
    (answer) => ({ answer }),
    (error) => ({ error }),
  );
  await eventually(() => expect(events.at(-1)?.type).toBe('run-end'));
  const record = (events.at(-1) as Loose).diagnostics;
  return { ...end, record, handed, requests: server.requests, events: events.map(({ type }) => type) };
}
