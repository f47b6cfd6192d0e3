import { OpenAIProvider } from '@openai/agents';
import OpenAI from 'openai';
import type { ModelServer } from '../support/model-server.js';

/** The OpenAI Agents SDK's models, on a server. */
export function agentsProvider({ url }: ModelServer, useResponses = false): OpenAIProvider {
  const openAIClient = new OpenAI({ baseURL: url, apiKey: 'test', maxRetries: 0 });
  return new OpenAIProvider({ openAIClient, useResponses });
}
