// Under ai 6, the model server's `chat` format goes through the Chat Completions model of @ai-sdk/openai 3.
import { createOpenAI } from 'ai-sdk-openai-v3';

export const createOpenAICompatible = ({ baseURL, apiKey, name }) => createOpenAI({ baseURL, apiKey, name }).chat;
