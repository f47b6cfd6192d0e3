/** Every way for a reply to reach a tool: each loop with each real package that it takes. */
import { ChatAnthropic } from '@langchain/anthropic';
import { aisdk } from '@openai/agents-extensions/ai-sdk';
import { type Prices, type RunDiagnostics, shape, tool } from 'onrecord';
import { type Loop, loops, type Setup } from '../hosts/loops.js';
import { type ModelRequest, type ModelServer, startModelServer, type Turn } from '../support/model-server.js';
import { type PackageName, packages } from './harness.js';

// The AI SDK would print each warning of a package.
globalThis.AI_SDK_LOG_WARNINGS = false;

/** A loop with one package's model. */
export interface Route {
  readonly loop: 'onrecord' | 'AI SDK' | 'OpenAI Agents' | 'LangChain';
  /** The package: a key of `packages`, or a host's own. */
  readonly name: string;
  /** The key of `packages` that speaks the same API. */
  readonly like: PackageName;
  readonly streamed: boolean;
  readonly modelAt: (url: string) => unknown;
  readonly run: Loop;
}

function inBothModes(
  loop: Route['loop'],
  name: string,
  like: PackageName,
  modelAt: (url: string) => unknown,
  run = loops[loop],
): Route[] {
  return [false, true].map((streamed) => ({
    loop,
    name,
    like,
    streamed,
    modelAt,
    run,
  }));
}

const names = Object.keys(packages) as PackageName[];
const usual = (): undefined => undefined;
const claude = (url: string): ChatAnthropic =>
  new ChatAnthropic({
    model: 'claude-sonnet-4-5',
    apiKey: 'test',
    maxRetries: 0,
    anthropicApiUrl: new URL(url).origin,
  });

/** Every route, streamed and not. */
export const routes: readonly Route[] = [
  ...names.flatMap((name) => inBothModes('onrecord', name, name, packages[name])),
  ...names
    .filter((name) => !name.endsWith('v3'))
    .flatMap((name) => [
      ...inBothModes('AI SDK', name, name, packages[name]),
      ...inBothModes('OpenAI Agents', name, name, (url) => aisdk(packages[name](url))),
    ]),
  ...inBothModes('OpenAI Agents', 'agents chat', 'openai chat', usual),
  ...inBothModes('OpenAI Agents', 'agents responses', 'openai responses', usual, loops['OpenAI Agents, Responses API']),
  ...inBothModes('LangChain', 'langchain chat', 'openai chat', usual),
  ...inBothModes('LangChain', 'langchain responses', 'openai responses', usual, loops['LangChain, Responses API']),
  ...inBothModes('LangChain', 'langchain anthropic', 'anthropic', claude),
];

/** The routes of some packages, by their own names. */
export const routesOf = (...wanted: string[]): Route[] => routes.filter(({ name }) => wanted.includes(name));

/** Names a route in the title of a test. */
export const TITLE = '$loop with $name, streamed: $streamed';

/** What the tool returns, what the user says, and what the developer has written. */
interface Given {
  readonly result?: unknown;
  readonly input?: string;
  readonly instructions?: string;
  readonly description?: string;
  readonly prices?: Prices;
}

/** What came of a run. */
export interface Outcome {
  /** What the tool received, with each value as text. */
  readonly paid: Record<string, string>[];
  readonly answer?: string;
  readonly error?: unknown;
  readonly record: RunDiagnostics;
}

// Every parameter is optional, so a call that has lost some of its arguments would run.
const parameters = shape.object({
  id: shape.optional(shape.int64()),
  amount: shape.optional(shape.decimal()),
  dryRun: shape.optional(shape.boolean()),
});

/** Runs an agent whose one tool is `pay`. It never rejects. */
export async function payBy(
  route: Route,
  server: ModelServer,
  { result = 'paid', description = 'Pay.', ...texts }: Given = {},
): Promise<Outcome> {
  const paid: Outcome['paid'] = [];
  const execute = (args: object): unknown => {
    const given = Object.entries(args).filter(([, value]) => value !== undefined);
    paid.push(Object.fromEntries(given.map(([key, value]) => [key, String(value)])));
    return result;
  };
  const own = { pay: tool({ name: 'pay', description, parameters, execute }) };
  let ended: (record: RunDiagnostics) => void;
  const record = new Promise<RunDiagnostics>((resolve) => {
    ended = resolve;
  });
  const onEvent: Setup['onEvent'] = (event) => {
    if (event.type === 'run-end') ended(event.diagnostics);
  };
  const end = await route
    .run({ server, streamed: route.streamed, model: route.modelAt(server.url), own, onEvent, ...texts })
    .then(
      (answer) => ({ answer }),
      (error: unknown) => ({ error }),
    );
  return { paid, ...end, record: await record };
}

/** A turn that calls `pay` once with each text. */
export const paying = (...texts: string[]): Turn => ({ calls: texts.map((args) => ({ name: 'pay', args })) });

/** Runs that agent against some turns, after which the model answers `Done.` */
export async function play(
  route: Route,
  turns: readonly Turn[],
  given?: Given,
): Promise<Outcome & { requests: ModelRequest[] }> {
  const server = await startModelServer([...turns, { text: 'Done.' }]);
  return { ...(await payBy(route, server, given).finally(server.close)), requests: server.requests };
}
