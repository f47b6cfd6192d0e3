import { createAzure } from '@ai-sdk/azure';
import { createDeepSeek } from '@ai-sdk/deepseek';
import { createVertex } from '@ai-sdk/google-vertex';
import { createGroq } from '@ai-sdk/groq';
import { createMistral } from '@ai-sdk/mistral';
import { createOpenAI } from '@ai-sdk/openai';
import { createXai } from '@ai-sdk/xai';
import { createOpenRouter } from '@openrouter/ai-sdk-provider';
import { createAnthropic as createAnthropicV3 } from 'ai-sdk-anthropic-v3';
import { createOpenAI as createOpenAIV3 } from 'ai-sdk-openai-v3';
import {
  type Agent,
  type LanguageModel,
  type RunInput,
  type RunResult,
  type StreamOptions,
  shape,
  tool,
} from 'onrecord';
import { onTestFinished } from 'vitest';
import { gatewayTo } from '../support/gateway.js';
import { type ModelServer, modelAt, type Script, startModelServer } from '../support/model-server.js';

const at = (baseURL: string) => ({ baseURL, apiKey: 'test' });

/** Every provider package under test, by a name for test titles. */
export const packages = {
  'openai-compatible': (url) => modelAt(url, 'chat'),
  'openai chat': (url) => createOpenAI(at(url)).chat('gpt-4o'),
  'openai responses': (url) => modelAt(url, 'responses'),
  anthropic: (url) => modelAt(url, 'anthropic'),
  google: (url) => modelAt(url, 'gemini'),
  'openai chat v3': (url) => createOpenAIV3(at(url)).chat('gpt-4o'),
  'openai responses v3': (url) => createOpenAIV3(at(url)).responses('gpt-5'),
  'anthropic v3': (url) => createAnthropicV3(at(url))('claude-sonnet-4-5'),
  azure: (url) => createAzure(at(url)).responses('my-deployment'),
  groq: (url) => createGroq(at(url))('llama-3.3-70b-versatile'),
  mistral: (url) => createMistral(at(url))('mistral-small-latest'),
  deepseek: (url) => createDeepSeek(at(url)).chat('deepseek-reasoner'),
  xai: (url) => createXai(at(url))('grok-4'),
  'azure chat': (url) => createAzure(at(url)).chat('my-deployment'),
  vertex: (url) => createVertex(at(url))('gemini-2.5-flash'),
  bedrock: (url) => modelAt(url, 'bedrock'),
  openrouter: (url) => createOpenRouter(at(url)).chat('qwen/qwen3-coder'),
  gateway: (url) => gatewayTo(modelAt(url, 'responses'), 'openai/gpt-5'),
} satisfies Record<string, (url: string) => LanguageModel>;

/** The name of a provider package. */
export type PackageName = keyof typeof packages;

/** The ways to run an agent. */
export const modes = ['run', 'stream'] as const;

/** Each of some packages in each mode, for `describe.each`. */
export const inBothModes = (...names: PackageName[]) =>
  names.flatMap((name) => modes.map((mode) => [name, mode] as const));

/** Starts a server for one test, and gives one package's model for it. */
export async function serve(name: PackageName, script: Script): Promise<{ server: ModelServer; model: LanguageModel }> {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return { server, model: packages[name](server.url) };
}

/** Runs an agent, streamed or not. */
export function runIn(
  mode: (typeof modes)[number],
  agent: Agent,
  input: RunInput,
  options: StreamOptions = {},
): Promise<RunResult> {
  return mode === 'run' ? agent.run(input, options) : agent.stream(input, options).result;
}

/** A conversation after its trip through a database. */
export const throughJson = <T>(value: T): T => JSON.parse(JSON.stringify(value));

/** A tool that notes each order that it is run for. */
export function orderTool(name = 'lookUp', during: (order: string) => unknown = () => {}) {
  const runs: string[] = [];
  const execute = async ({ order }: { order: string }) => {
    runs.push(order);
    await during(order);
    return `found ${order}`;
  };
  return {
    runs,
    tools: [
      tool({ name, description: 'Find an order.', parameters: shape.object({ order: shape.string() }), execute }),
    ],
  };
}

/** A scripted call of {@link orderTool}. */
export const lookUp = (order: string, id?: string) => ({ name: 'lookUp', args: { order }, id });
