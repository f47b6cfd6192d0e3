// What a tool's schema says about the parameters that `requireSource` is given.
import type { CallContext } from '../../tools/call/call-context.js';
import { editDistance, foldName, nearest } from '../../values/nearest.js';
import { toPlainText } from '../../values/plain-json.js';
import { leavesIn, type Path, stepsOf } from '../trail/leaves.js';
import type { Trail } from '../trail/trail.js';

interface SchemaFacts {
  /** The names of its properties, at any depth. */
  readonly names: ReadonlySet<string>;
  /** It may have others too. */
  readonly open: boolean;
  /** Those of its `enum`, `const` and `default`. Its examples are left out, since models pass them off as real. */
  readonly values: ReadonlySet<string>;
}

const facts = new WeakMap<object, SchemaFacts>();
const reported = new WeakSet<readonly string[]>();

function factsOf(schema: object): SchemaFacts {
  const known = facts.get(schema);
  if (known) return known;
  const [names, values] = [new Set<string>(), new Set<string>()];
  let open = !Object.hasOwn(schema, 'properties');
  for (const { text, path, type } of leavesIn(JSON.stringify(schema))) {
    if (type === 'key' && path?.step === 'properties') names.add(text);
    else if (type !== 'key' && ['enum', 'const', 'default'].includes(path?.field ?? '')) values.add(text);
    else if (path?.step === 'additionalProperties' && !path.outer && text !== 'false') open = true;
  }
  facts.set(schema, { names, open, values });
  return factsOf(schema);
}

/** Whether the tool's own schema offers a value. */
export function isDeclaredValue(value: string, schema: object): boolean {
  return factsOf(schema).values.has(value);
}

/** Whether a value is in one of these parameters. Each is a name, or names joined by dots. */
export function isUnder(path: Path | undefined, parameters: readonly string[]): boolean {
  if (parameters.length === 0) return false;
  const names = `.${stepsOf(path)
    .filter((step) => typeof step === 'string')
    .join('.')}.`;
  return parameters.some((parameter) => names.includes(`.${parameter}.`));
}

function has(schema: object | undefined, parameter: string): boolean {
  if (!schema) return true;
  const { names, open } = factsOf(schema);
  return open || names.has(parameter) || parameter.split('.').every((name) => names.has(name));
}

/**
 * Looks for a typo in `parameters` by comparing them with a call's keys. This is for tools with no schema, as in an
 * audit.
 */
function slipIn(parameters: readonly string[], args: unknown): string | undefined {
  const keys = leavesIn(toPlainText(args)).flatMap(({ type, text }) => (type === 'key' ? text : []));
  for (const parameter of parameters.filter((name) => !keys.includes(name))) {
    const meant = keys.find(
      (key) =>
        !parameters.includes(key) &&
        editDistance(foldName(key).slice(0, 64), foldName(parameter)) <= Number(key.length > 4),
    );
    if (meant)
      return `requireSource guards "${parameter}", and a call has "${meant}". Did you mean that? Correct it in \`parameters\`.`;
  }
  return undefined;
}

function warnOnce(parameters: readonly string[], problem: string | undefined): void {
  if (problem === undefined || reported.has(parameters)) return;
  reported.add(parameters);
  process.emitWarning(problem, 'OnrecordOptionWarning');
}

/**
 * A misspelled parameter would switch the check off. A check for every tool only warns, since a tool with that parameter
 * may be added later.
 * @throws TypeError if the check is this tool's own, and the tool lacks one of the parameters.
 */
export function requireParameters(parameters: readonly string[], call: CallContext, trail: Trail, args: unknown): void {
  const missing = parameters.filter((parameter) => !has(call.schema, parameter));
  const [first] = missing;
  if (first === undefined) {
    if (factsOf(call.schema).open) warnOnce(parameters, slipIn(parameters, args));
  } else if (call.checkIsShared) {
    const { tools } = trail;
    const stray = tools && missing.find((parameter) => !tools.some(([, { schema }]) => has(schema, parameter)));
    warnOnce(
      parameters,
      stray && `requireSource guards "${stray}", and no tool has that parameter. Correct it in \`parameters\`.`,
    );
  } else {
    const close = nearest(first, factsOf(call.schema).names);
    const advice = close ? ` Did you mean "${close}"?` : '';
    const problem = `requireSource guards "${first}" of ${call.toolName}, which has no such parameter.${advice}`;
    warnOnce(parameters, problem);
    throw new TypeError(problem);
  }
}
