import type { LanguageModel } from 'onrecord';
import { onTestFinished } from 'vitest';
import { type ModelRequest, startModelServer, type Turn } from '../support/model-server.js';
import { refusalsOf } from './conversation-rules.js';
import { type PackageName, packages } from './harness.js';

/** Anthropic's answer when it is overloaded. */
export const overloaded: Turn = {
  status: 529,
  body: JSON.stringify({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }),
};

/** Any provider's answer when it is down. */
export const down: Turn = { status: 503, text: 'Unavailable' };

/**
 * A real package's model, with a server of its own for one test. The server plays its turns, and is down after them.
 * It answers 400 to a request that breaks its provider's rules, and lists those in `broken`.
 */
export async function provider(make: PackageName | ((url: string) => LanguageModel), ...turns: Turn[]) {
  const broken: string[] = [];
  const played: Turn[] = [];
  const server = await startModelServer((request: ModelRequest) => {
    const signatures = played.flatMap(({ signature }) => signature ?? []);
    const faults = refusalsOf(request, { signatures, hasItems: played.some(({ status }) => !status) });
    broken.push(...faults);
    if (faults.length > 0) return { status: 400, text: faults.join(', ') };
    played.push(turns[played.length] ?? down);
    return played.at(-1) as Turn;
  });
  onTestFinished(server.close);
  const model = (typeof make === 'string' ? packages[make] : make)(server.url);
  return { model, url: server.url, requests: server.requests, broken };
}

/** Each attempt of a run, as its model's id and how it went. */
export const attemptsIn = ({ chatCompletions }) =>
  chatCompletions.map(({ model, succeeded }) => `${model} ${succeeded ? 'answered' : 'failed'}`);

/** What the warnings of a completion are about. */
export const warningsOf = ({ warnings = [] }) => warnings.map(({ feature, message }) => feature ?? message);
