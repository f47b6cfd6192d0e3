// Runs the workload on a subject, and holds it to having done the work.
//
// A subject's module exports `createTools(execute)` and `createAgent({ steps, tools })`. The agent has `run()`,
// `stream(onText)` and `outcome(result)`: the answer and the tokens in what either of the two resolved to.
import assert from 'node:assert/strict';
import { isQuick, median, wantsSample } from '../harness/sampling.mjs';
import { callAt, INPUT_TOKENS, OUTPUT_TOKENS, search, TEXT } from './workload.mjs';

const MODULES = {
  onrecord: './onrecord.mjs',
  'onrecord-checks': './onrecord-checks.mjs',
  'onrecord-conversation': './onrecord-conversation.mjs',
  floor: './floor.mjs',
  ai: '../peers/ai.mjs',
  'openai-agents': '../peers/openai-agents.mjs',
  langchain: '../peers/langchain.mjs',
};

/**
 * Makes a subject's agent for runs of `steps` steps. `onCall` is called inside the tool. With `anew: 'agent'`, each run
 * builds its own model and agent, and with `anew: 'tools'` its tool as well.
 */
export async function createTrial(subject, steps, { streamed = false, onCall, anew } = {}) {
  assert(Object.hasOwn(MODULES, subject), `The subject is one of ${Object.keys(MODULES).join(', ')}.`);
  assert(Number.isInteger(steps) && steps > 0, 'The number of steps is a positive integer.');
  const { createAgent, createTools } = await import(MODULES[subject]);
  for (let step = 0; step < steps; step++) callAt(step);

  let seen = { calls: 0, pages: 0, characters: 0 };
  const onText = (text) => {
    seen.characters += text.length;
  };
  const execute = (args) => {
    seen.calls++;
    seen.pages += args.page;
    onCall?.(args);
    return search(args);
  };
  const tools = createTools(execute);
  const agent = createAgent({ steps, tools });
  const agentForRun = () =>
    anew ? createAgent({ steps, tools: anew === 'tools' ? createTools(execute) : tools }) : agent;
  return {
    steps,
    run: streamed ? () => agentForRun().stream(onText) : () => agentForRun().run(),
    /** Throws unless these results, which are all since the last check, come of runs that did every step. */
    async check(results) {
      const runs = results.length;
      const characters = streamed ? runs * (steps + 1) * TEXT.length : 0;
      assert.deepEqual(seen, { calls: runs * steps, pages: (runs * steps * (steps - 1)) / 2, characters });
      seen = { calls: 0, pages: 0, characters: 0 };
      const tokens = (steps + 1) * (INPUT_TOKENS + OUTPUT_TOKENS);
      for (const result of results) assert.deepEqual(await agent.outcome(result), { text: TEXT, tokens });
    },
  };
}

/** Does at least `total` steps in runs one after another, and gives the microseconds a step. The checks are not timed. */
async function timeSteps(trial, total) {
  const runs = isQuick() ? 1 : Math.ceil(total / trial.steps);
  let elapsed = 0;
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    const result = await trial.run();
    elapsed += performance.now() - start;
    await trial.check([result]);
  }
  return (elapsed * 1000) / (runs * trial.steps);
}

/** A warm-up that leaves much of the code unoptimised, as it is in a process that has just started. */
export const SHORT = { steps: 500, ms: 0 };

/** The warm-up that every subject gets: runs of 10, for at least so many steps and so long. */
export async function warmUp(subject, options, { steps = 3000, ms = 3000 } = {}) {
  const trial = await createTrial(subject, 10, options);
  const start = performance.now();
  await timeSteps(trial, steps);
  while (!isQuick() && performance.now() - start < ms) await timeSteps(trial, 100);
}

/** The median cost of a step. A sample is the mean over `stepsPerSample` steps, so that garbage collection counts. */
export async function measureSteps(trial, stepsPerSample) {
  const samples = [];
  for (const start = performance.now(); wantsSample(samples.length, start); ) {
    samples.push(await timeSteps(trial, stepsPerSample));
  }
  return { steps: trial.steps, microseconds: median(samples), samples: samples.length };
}
