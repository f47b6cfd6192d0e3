import { ChatOpenAI } from '@langchain/openai';
import type { ModelServer } from '../support/model-server.js';

/** LangChain's OpenAI model, on a server. */
export function langChainModel({ url }: ModelServer, useResponsesApi = false): ChatOpenAI {
  return new ChatOpenAI({
    model: 'scripted-model',
    apiKey: 'test',
    maxRetries: 0,
    useResponsesApi,
    configuration: { baseURL: url },
  });
}
