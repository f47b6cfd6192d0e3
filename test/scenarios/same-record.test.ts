import { reviveDiagnostics } from 'onrecord';
import { describe, expect, test } from 'vitest';
import { IS_AI_6 } from '../hosts/ai-major.js';
import { serve } from '../hosts/serve.js';
import { doing } from '../support/agents.js';
import { useFleet } from '../temporal/fleet.js';
import { routes, temporal } from './routes.js';
import { scenarios } from './scenarios.js';

const others = { ...routes, ...(!IS_AI_6 && { Temporal: temporal(useFleet()) }) };
const VIA = { local: 'approvals', conversation: 'approvals', Temporal: 'approvals', 'AI SDK': 'message' };

/** What tells one time from another. A resumed or denied call's text is the saved JSON, and not the model's. */
const PASSING = /^(id|runId|idempotencyKey|argumentsDigest|rawArguments|coercions|.*[sS]equence|.*At|durationMs)$/;

/** The differences that docs/hosts.md and docs/temporal.md list. */
function withoutKnownDifferences(story) {
  const calls = story.calls.map((call) => {
    if (call.refusal === 'stopped') return { ...call, declaredName: undefined };
    if (story.end.errorType !== 'aborted') return call;
    return { ...call, error: undefined, errorMessage: undefined, resultText: undefined };
  });
  return { ...story, calls };
}

function callOf({ approval, error, result, ...call }) {
  const lasting = Object.entries(call).filter(([key]) => !PASSING.test(key));
  // The cause of a sub-agent's failure holds its whole record.
  const kept = result?.cause ? { ...result, cause: result.cause.name } : result;
  return {
    ...Object.fromEntries(lasting),
    ...(call.check?.sources && {
      check: { ...call.check, sources: call.check.sources.map(({ runId, ...source }) => source) },
    }),
    result: kept,
    error: error?.name,
    approval: approval && { approved: approval.approved, reason: approval.reason },
  };
}

/** The records of a task as one. Temporal waits inside a run, where the other routes end it and start another. */
function storyOf(records) {
  const { agentName, activeAgent, status, endedBy, errorType, errorDetail, outputResponse } = records.at(-1);
  const subRuns = records.flatMap((run) => run.subRuns);
  const completions = records.flatMap((run) => [...run.chatCompletions, run.pendingCompletion ?? []].flat());
  return {
    end: { agentName, activeAgent, status, endedBy, errorType, errorDetail, outputResponse },
    handoffs: records.flatMap((run) => run.handoffs ?? []).map(({ from, to }) => `${from} to ${to}`),
    requests: completions.map(({ agentName, fallback, tooLarge, leftOut }) => ({
      agentName,
      fallback,
      tooLarge,
      messages: leftOut?.messages,
      results: leftOut?.results,
    })),
    calls: records.flatMap((run) => run.toolCalls).map(callOf),
    replies: completions.map(({ succeeded, finishReason, tokens }) => [succeeded, finishReason, tokens.totalTokens]),
    refusedAnswers: records.flatMap((run) => run.refusedAnswers).map(({ sequence, ...answer }) => answer),
    notedAnswers: records.flatMap((run) => run.notedAnswers ?? []).map(({ sequence, ...answer }) => answer),
    tokens: records.reduce((sum, run) => sum + run.totalTokenUsage.totalTokens, 0),
    below: subRuns.length > 0 ? storyOf(subRuns) : undefined,
  };
}

function linesOf({ calls, below }) {
  const lines = calls.map(({ toolName, outcome, refusal, approval }) =>
    [toolName, outcome, refusal, approval && (approval.approved ? 'approved' : 'denied')].filter(Boolean).join(' '),
  );
  return below ? [...lines, ...linesOf(below).map((line) => `${below.end.agentName}: ${line}`)] : lines;
}

async function play(route, { script, tools, options, decide, told }) {
  const controller = new AbortController();
  const world = { server: await serve(script), effects: [], abort: () => controller.abort() };
  const setup = {
    server: world.server,
    tools: tools(world),
    options: typeof options === 'function' ? options(world) : options,
    decide,
    signal: controller.signal,
  };
  const records = await route(setup);
  if (told) expect(world.server.requests.at(-1).rawBody).toMatch(told);
  const saved = records.map((record) => reviveDiagnostics(JSON.stringify(record)));
  expect(linesOf(storyOf(saved))).toEqual(linesOf(storyOf(records)));
  return {
    story: withoutKnownDifferences(storyOf(saved)),
    effects: world.effects,
    calls: saved.flatMap((run) => run.toolCalls),
  };
}

test.each(Object.keys(others))("%s passes on a tool's progress", async (name) => {
  const heard = [];
  const onEvent = (event) => event.type === 'tool-progress' && heard.push(event.done);
  const tools = () => [doing('slow', ({ progress }) => [1, 2].map((done) => progress({ done })))];
  await play(others[name], { script: [{ calls: [{ name: 'slow' }] }, { text: 'Done.' }], tools, options: { onEvent } });
  expect(heard).toEqual([1, 2]);
});

describe.each(scenarios)('$name', (scenario) => {
  const names = Object.keys(others).filter(
    (name) => scenario.hosts !== false || /local|conversation|Temporal/.test(name),
  );

  test.each(names)('%s', async (name) => {
    const { story, effects, calls } = await play(others[name], scenario);
    expect(linesOf(story)).toEqual(scenario.calls);
    expect(effects).toEqual(scenario.effects ?? []);
    expect(story).toMatchObject(scenario.story ?? {});
    expect(story.end.errorType).toBe(scenario.errorType ?? null);
    const via = scenario.options?.approve ? 'hook' : (VIA[name] ?? 'host');
    for (const { approval } of calls) expect(approval?.via).toBe(approval ? via : undefined);
    if (name !== 'local') expect(story).toEqual((await play(routes.local, scenario)).story);
  });
});
