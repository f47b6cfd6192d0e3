// Times the ready-made checks in one long run: `npm run build && node --expose-gc bench/checks.mjs`. It prints the table
// in docs/checks.md.
import {
  Agent,
  limitRepeats,
  requireEvidence,
  requireKnownValue,
  requireSource,
  requireSuccess,
  shape,
  tool,
} from 'onrecord';

const SIZES = process.env.BENCH_QUICK ? [20, 200] : [1000, 10_000];
const LAST = 100;

const idOf = (index) => `ORD-${100_000 + index}`;
const order = (index) => ({
  id: idOf(index),
  customer: { email: `c${index}@shop.test`, name: 'Ann Lee' },
  total: `${index}.50`,
  note: 'Left at the door on 2024-05-17, as the customer asked. Call 415 555 0132 first.',
  next: idOf(index + 1),
});
const tools = [
  tool({ name: 'first', readOnly: true, execute: () => order(-1) }),
  tool({
    name: 'update',
    parameters: shape.object({ id: shape.string() }),
    execute: ({ id }) => order(Number(id.slice(4)) - 100_000),
  }),
];

/** Updates one order after another, each by the id that the one before gave, and says so. It keeps no request. */
function modelFor(calls) {
  let step = -2;
  const calling = (toolName, args) => ({
    type: 'tool-call',
    toolCallId: `c${step}`,
    toolName,
    input: JSON.stringify(args),
  });
  const claim = { type: 'text', text: "I've updated the order." };
  return {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'bench',
    supportedUrls: {},
    async doGenerate() {
      step++;
      const call = step < 0 ? calling('first', {}) : calling('update', { id: idOf(step) });
      const content = [...(step > 0 ? [claim] : []), ...(step < calls ? [call] : [])];
      const finishReason = { unified: step < calls ? 'tool-calls' : 'stop' };
      return { content, finishReason, usage: { inputTokens: { total: 1 }, outputTokens: { total: 1 } }, warnings: [] };
    },
  };
}

const CHECKS = {
  requireSource: () => requireSource(),
  requireEvidence: () => requireEvidence(),
  requireKnownValue: () => requireKnownValue('id'),
  requireSuccess: () => requireSuccess('first', { afterWrites: true, action: 'note' }),
  limitRepeats: () => limitRepeats(2),
};

function heap() {
  globalThis.gc();
  return process.memoryUsage().heapUsed;
}

async function measure(name, calls) {
  const check = name ? CHECKS[name]() : () => undefined;
  const times = [];
  let bytes;
  const timed = (...given) => {
    const start = performance.now();
    const verdict = check(...given);
    times.push(performance.now() - start);
    // A run lets go of its indexes when it ends.
    if (times.length === calls) bytes = heap() - before;
    return verdict;
  };
  Object.assign(timed, check);
  const checks = name === 'requireEvidence' ? { checkAnswer: timed } : { checks: { update: timed } };
  const before = heap();
  const { diagnostics } = await new Agent({
    name: 'bench',
    model: modelFor(calls),
    tools,
    maxSteps: calls + 2,
    ...checks,
  }).run('Go.');
  if (diagnostics.toolCalls.some((call) => !call.succeeded) || diagnostics.refusedAnswers.length > 0)
    throw new Error(`${name} refused something.`);
  const sum = (some) => some.reduce((total, time) => total + time, 0);
  return { total: sum(times), last: sum(times.slice(-LAST)) / Math.min(LAST, times.length), bytes };
}

const count = (value) => Math.max(0, Math.round(value)).toLocaleString('en-US');
const [small, large] = SIZES;
const unchecked = await measure(undefined, large);
console.log(
  `| Check | All of ${count(small)} calls, ms | All of ${count(large)}, ms | Each of the last ${LAST}, ms | Its index, MB |`,
);
console.log('|---|---:|---:|---:|---:|');
for (const name of Object.keys(CHECKS)) {
  await measure(name, small);
  const [few, many] = [await measure(name, small), await measure(name, large)];
  const index = count((many.bytes - unchecked.bytes) / 1e6);
  console.log(`| \`${name}\` | ${count(few.total)} | ${count(many.total)} | ${many.last.toFixed(2)} | ${index} |`);
}
