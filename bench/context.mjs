// A long run under a context window: its time and memory, and how much of each request a prompt cache could serve.
// docs/context.md gives the method.
import { Agent, requireSource, shape, tool } from 'onrecord';

const RESULT_CHARS = 40_000;
const USAGE = (input) => ({ inputTokens: { total: input }, outputTokens: { total: 5 } });

const page = tool({
  name: 'page',
  parameters: shape.object({ n: shape.int() }),
  readOnly: true,
  // A string of its own, as one that came over a network is.
  execute: ({ n }) => Buffer.from(`Order ORD-${70_000 + n}. `.padEnd(RESULT_CHARS, 'Lorem ipsum dolor. ')).toString(),
});
const refund = tool({ name: 'refund', parameters: shape.object({ orderId: shape.string() }), execute: () => 'Paid.' });

async function measure(results) {
  const seen = { steps: 0, largest: 0, sent: 0, repeated: 0, rewrites: 0, ms: 0, before: [] };
  const model = {
    specificationVersion: 'v4',
    provider: 'bench',
    modelId: 'bench',
    async doGenerate({ prompt, tools }) {
      const start = performance.now();
      const texts = [tools, ...prompt].map((part) => JSON.stringify(part));
      const same = texts.findIndex((text, index) => text !== seen.before[index]);
      const lengthOf = (some) => some.reduce((sum, text) => sum + text.length, 0);
      const tokens = Math.ceil(lengthOf(texts) / 4);
      seen.sent += lengthOf(texts);
      seen.repeated += lengthOf(texts.slice(0, same));
      seen.rewrites += same < seen.before.length ? 1 : 0;
      seen.largest = Math.max(seen.largest, tokens);
      seen.before = texts;
      const n = seen.steps++;
      const [toolName, input] = n < results ? ['page', { n }] : ['refund', { orderId: 'ORD-70000' }];
      const call = { type: 'tool-call', toolCallId: `call${n}`, toolName, input: JSON.stringify(input) };
      const content = [n > results ? { type: 'text', text: 'Done.' } : call];
      seen.ms += performance.now() - start;
      return {
        content,
        finishReason: { unified: n > results ? 'stop' : 'tool-calls' },
        usage: USAGE(tokens),
        warnings: [],
      };
    },
  };
  const tools = [page, refund.withCheck(requireSource())];
  const agent = new Agent({ name: 'reader', model, tools, contextWindow: { tokens: 100_000 }, maxSteps: results + 2 });
  globalThis.gc();
  const [start, heap] = [performance.now(), process.memoryUsage().heapUsed];
  const result = await agent.run('Read every page, and refund the order on the first.');
  const ms = performance.now() - start - seen.ms;
  globalThis.gc();
  const megabytes = (process.memoryUsage().heapUsed - heap) / 1e6;
  if (!result.diagnostics.toolCalls.at(-1).succeeded) throw new Error('The check did not find the first order.');
  const share = `${Math.round((100 * seen.repeated) / seen.sent)}%`;
  return [results, seen.largest, Math.round(ms), Math.round(megabytes), seen.rewrites, share];
}

await measure(50);
console.log(
  '| Results | Largest request, tokens | Time, ms | Memory, MB | Requests that were cut anew | Repeats the request before |',
);
console.log('|---:|---:|---:|---:|---:|---:|');
for (const results of process.env.BENCH_QUICK ? [20] : [150, 1500])
  console.log(`| ${(await measure(results)).map((figure) => figure.toLocaleString('en')).join(' | ')} |`);
