// REDACTION_SEED in the environment gives other secrets, cuts and alignments.
import { Agent, attachMetric, type RunDiagnostics, reviveDiagnostics, shape, tool } from 'onrecord';
import { traceRuns } from 'onrecord/otel';
import { openStore, type Redact } from 'onrecord/store';
import { scriptedModel } from 'onrecord/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { RunEvent, RunEventBody } from '../../src/diagnostics/live/events.js';
import { Audience } from '../../src/diagnostics/live/observers.js';
import {
  CALL_FIELDS,
  COMPLETION_FIELDS,
  type FieldKind,
  type FieldTable,
  RUN_FIELDS,
} from '../../src/diagnostics/record/fields.js';
import { startCollector } from '../../src/otel/fixtures/collector.js';
import { saveValue } from '../../src/values/saved-value.js';
import { closing, recording, scratchPath } from '../store/support.js';
import {
  bytesOf,
  CALLS,
  type Dice,
  dice,
  type Form,
  MESSAGES,
  RULES,
  type RuleKind,
  SEED,
  TEXTS,
  tracesIn,
  VALUES,
} from './plants.js';

const TOKENS = { inputTokens: 1, outputTokens: 1, totalTokens: 2, cachedInputTokens: 0, reasoningTokens: 0 };
const span = (sequence: number) => ({
  sequence,
  endSequence: sequence + 1,
  startedAt: 1,
  completedAt: 2,
  durationMs: 1,
});

/** Every field that is never redacted. A new one belongs here only if nobody's words or data can get into it. */
const NEVER_REDACTED = `activeAgent agentName aggregateTokenUsage approvalId approved argumentsDigest besideCalls
  callerSequence completedAt cost declaredName durationMs endSequence endedBy errorDetail errorType fallback finishReason
  from id idempotencyKey kind leftOut model outcome parentRunId parentSequence provider providerExecuted purpose
  rawFinishReason readOnly refusal repeats responseId responseModel resumedRunId runId sequence startedAt status
  succeeded to tokens tooLarge toolCallId toolName totalCost totalDurationMs totalTokenUsage
  type unknownCost verdict via whole`.split(/\s+/);

/** The fields that hold a list, and those whose value has to be an object. The table does not say. */
const LISTS = /^(?:inputMessages|pendingApprovals|(?:refused|noted)Answers|warnings|coercions|asks|notes|sources)$/;
const OBJECTS = /^(?:arguments|originalArguments|customMetrics|metadata)$/;

const safeFieldsOf = (table: FieldTable): string[] =>
  Object.entries(table).flatMap(([key, row]) =>
    typeof row === 'object' ? safeFieldsOf(row) : row === 'safe' ? key : [],
  );

/** The secrets of one test, each with where and how it was planted. */
class Garden {
  readonly places = new Map<string, string>();
  readonly dice: Dice;

  constructor(seed: number) {
    this.dice = dice(seed);
  }

  get secrets(): string[] {
    return [...this.places.keys()];
  }

  // Each place has a secret of its own, or a `{ field }` rule would know it from the place before.
  plant<T>([name, make]: Form<T>, place: string): T {
    const secret = this.dice.secret();
    this.places.set(secret, `${name} in ${place}`);
    return make(secret, this.dice);
  }

  foundIn(haystack: string): string[] {
    return [...tracesIn(haystack, this.secrets)].map(([secret, around]) => `${this.places.get(secret)}: ${around}`);
  }
}

/** The JSON form of a record in which each field that the table lists as content has a secret, in the given forms. */
function plantedRecord(garden: Garden, runId: string, text: Form<string>, value: Form<unknown>): object {
  const content = (kind: FieldKind, key: string, place: string): unknown => {
    if (kind === 'text') return garden.plant(text, place);
    if (kind === 'message') return garden.dice.pick(MESSAGES)(garden.plant(text, place));
    const planted = garden.plant(key === 'metadata' ? text : value, place);
    return saveValue(OBJECTS.test(key) ? { planted } : planted);
  };
  const fill = (table: FieldTable, path: string): object => {
    const fields = Object.entries(table).flatMap(([key, row]) => {
      if (row === 'safe') return [];
      const one = typeof row === 'object' ? fill(row, `${path}.${key}`) : content(row, key, `${path}.${key}`);
      return [[key, LISTS.test(key) ? [one] : one]];
    });
    return Object.fromEntries(fields);
  };
  const call = (sequence: number, outcome: string) => {
    const facts = { runId, id: 'c', toolName: 't', outcome, succeeded: outcome === 'succeeded', refusal: null };
    return { ...span(sequence), ...facts, ...fill(CALL_FIELDS, `the call that ${outcome}`) };
  };
  const requestMessages = { base: null, parts: [[0, 1], content('message', 'parts', 'the request')] };
  const completion = { ...span(0), model: 'm', provider: null, tokens: TOKENS, finishReason: null, succeeded: false };
  return {
    ...{ format: 'onrecord.run', version: 1, runId, parentRunId: null, parentSequence: null, agentName: 'a' },
    ...{ resumedRunId: 'earlier', status: 'failed', errorType: 'Error', startedAt: 1, completedAt: 2 },
    ...fill(RUN_FIELDS, 'the run'),
    chatCompletions: [{ ...completion, requestMessages, ...fill(COMPLETION_FIELDS, 'the completion') }],
    pendingCompletion: null,
    toolCalls: [call(1, 'succeeded'), call(2, 'failed')],
    subRuns: [],
  };
}

/** Tells the process's observers of a record, as if it were being made. */
function announce(diagnostics: RunDiagnostics): void {
  const { runId, agentName, chatCompletions, toolCalls } = diagnostics;
  const events = [
    { type: 'run-start', diagnostics },
    ...chatCompletions.flatMap((completion) => [
      { type: 'completion-start', ...completion },
      { type: 'completion-end', completion },
    ]),
    ...toolCalls.flatMap((call) => [
      { type: 'tool-call-start', ...call },
      { type: 'tool-call-end', call },
    ]),
    ...diagnostics.refusedAnswers.map((answer) => ({ type: 'answer-withdrawn', ...answer })),
    { type: 'run-end', diagnostics },
  ] as RunEventBody[];
  const audience = new Audience(undefined, []);
  for (const event of events) audience.tell({ ...event, runId, agentName, parentRunId: null, depth: 0 } as RunEvent);
}

/** All that is written and exported while `work` makes some records, and when those are then saved whole. */
async function outputsOf(redact: Redact, work: () => Promise<RunDiagnostics[]>) {
  const warn = vi.spyOn(process, 'emitWarning');
  onTestFinished(() => warn.mockRestore());
  const { received } = await startCollector();
  onTestFinished(traceRuns({ content: true, redact }));
  const stores = [recording({ redact }), closing(openStore(scratchPath(), { redact }))] as const;
  const runs = await work();
  for (const run of runs) stores[1].save(run);
  const { wire, spans } = await received();
  // An observer that throws writes nothing, and so leaks nothing.
  expect(warn.mock.calls).toEqual([]);
  expect(spans.filter(({ name }) => name.startsWith('invoke_agent'))).toHaveLength(runs.length);
  for (const store of stores)
    for (const run of runs) expect(store.get(run.runId)?.toolCalls).toHaveLength(run.toolCalls.length);
  const stored = (store: (typeof stores)[number]) => JSON.stringify(runs.map(({ runId }) => store.get(runId)));
  // A row that is longer than a page of the file has a page number in the middle of it.
  const [recorded, saved] = stores.map((store) => bytesOf(store) + stored(store)) as [string, string];
  return { recorded, saved, spans: wire };
}

const formsFor = <T>(kind: RuleKind | undefined, forms: Form<T>[]) =>
  forms.filter(([, , exempt]) => !kind || !exempt?.includes(kind));

function inEveryField(garden: Garden, kind?: RuleKind) {
  const texts = formsFor(kind, TEXTS);
  const runs = [...texts, ...formsFor(kind, VALUES)].map((form, index) =>
    reviveDiagnostics(plantedRecord(garden, `run${index}`, texts[index % texts.length] as Form<string>, form)),
  );
  return async () => {
    for (const run of runs) announce(run);
    return runs;
  };
}

/** Here the library itself makes the echoes: a refusal's words, the result's text, the next request. */
function inAgentRuns(garden: Garden, kind?: RuleKind) {
  const parameters = shape.object({ key: shape.optional(shape.int32()), b: shape.optional(shape.string()) });
  const run = (args: string, execute: () => unknown) => async () => {
    const model = scriptedModel([{ calls: [{ name: 't', args }] }, 'Done.']);
    return (await new Agent({ name: 'a', model, tools: [tool({ name: 't', parameters, execute })] }).run('Go.'))
      .diagnostics;
  };
  const starts = [
    ...formsFor(kind, CALLS).map((form) => run(garden.plant(form, 'a call'), () => 'Fine.')),
    ...formsFor(kind, [...TEXTS, ...VALUES]).map((form) => {
      const [result, metric] = [garden.plant(form, 'a result'), garden.plant(form, 'a metric')];
      return run('{}', () => {
        attachMetric('seen', metric);
        return result;
      });
    }),
  ];
  return async () => {
    const runs: RunDiagnostics[] = [];
    for (const start of starts) runs.push(await start());
    return runs;
  };
}

test('a field is left unredacted only if it is known to hold no content', () => {
  const safe = [RUN_FIELDS, COMPLETION_FIELDS, CALL_FIELDS].flatMap(safeFieldsOf);
  expect([...new Set(safe)].sort()).toEqual(NEVER_REDACTED);
});

describe.each([
  ['every field of a record', inEveryField],
  ["an agent's calls and results", inAgentRuns],
])(`secrets in %s (seed ${SEED})`, (_, sow) => {
  test('are all found where there is no rule', async () => {
    const garden = new Garden(SEED);
    const { recorded, saved, spans } = await outputsOf(undefined, sow(garden));
    for (const bytes of [recorded, saved]) {
      const found = tracesIn(bytes, garden.secrets);
      expect([...garden.places].filter(([secret]) => !found.has(secret))).toEqual([]);
    }
    expect(garden.foundIn(spans).length).toBeGreaterThan(garden.places.size / 4);
  });

  test.each(Object.keys(RULES) as RuleKind[])('leave no trace in files or spans under a %s rule', async (kind) => {
    const garden = new Garden(SEED);
    const work = sow(garden, kind);
    const outputs = await outputsOf(RULES[kind](garden.secrets), work);
    for (const [where, bytes] of Object.entries(outputs)) expect(garden.foundIn(bytes).slice(0, 5), where).toEqual([]);
  });
});
