import type { ToolCallDiagnostics } from '../../diagnostics/record/types.js';
import { tokensIn } from '../../values/json-tokens.js';
import { lazyPattern } from '../../values/lazy-pattern.js';
import { toPlainText } from '../../values/plain-json.js';

/** A way into a value: its last step, and the way to that. */
export interface Path {
  readonly step: string | number;
  readonly outer: Path | undefined;
  /** The last step that is a name. */
  readonly field: string | undefined;
}

/** A scalar or a key in a JSON text, written as it is there so that no number is rounded; or all of any other text. */
export interface Leaf {
  readonly text: string;
  /** For a key, that of its object. */
  readonly path: Path | undefined;
  readonly type: 'string' | 'literal' | 'key' | 'text';
}

const BRACKET_OR_SCALAR = /["[\]{}]|[^\s,:[\]{}"]+/g;
const STARTS_AS_JSON = /^\s*[[{"\dtfn-]/;
const NAME = lazyPattern(String.raw`^[\p{L}_$][\p{L}\p{N}_$]*$`, 'u');

export function stepInto(outer: Path | undefined, step: string | number): Path {
  return { step, outer, field: typeof step === 'string' ? step : outer?.field };
}

/** A path's steps, from the outside in. */
export function stepsOf(path: Path | undefined): (string | number)[] {
  const steps: (string | number)[] = [];
  for (let next = path; next; next = next.outer) steps.push(next.step);
  return steps.reverse();
}

/** A path as code would write it: `orders[0].id`. */
export function printPath(path: Path | undefined): string {
  const print = (step: string | number): string =>
    typeof step === 'string' && NAME().test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
  return stepsOf(path).map(print).join('').replace(/^\./, '');
}

function isJson(text: string): boolean {
  try {
    return STARTS_AS_JSON.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** The leaves of a text, in order. */
export function leavesIn(text: string, root?: Path): Leaf[] {
  if (!isJson(text)) return [{ text, path: root, type: 'text' }];
  const leaves: Leaf[] = [];
  // Each list or object that is open, with its next index, or with the key whose value comes next.
  const open: { readonly path: Path | undefined; next: string | number | undefined }[] = [];
  for (const { text: token } of tokensIn(text, BRACKET_OR_SCALAR)) {
    const inner = open.at(-1);
    if (token === '}' || token === ']') {
      open.pop();
      continue;
    }
    const quoted = token[0] === '"';
    const value: string = !quoted ? token : token.includes('\\') ? JSON.parse(token) : token.slice(1, -1);
    if (inner && inner.next === undefined) {
      inner.next = value;
      leaves.push({ text: value, path: inner.path, type: 'key' });
      continue;
    }
    const path = inner ? stepInto(inner.path, inner.next as string | number) : root;
    if (inner) inner.next = typeof inner.next === 'number' ? inner.next + 1 : undefined;
    if (token === '{' || token === '[') open.push({ path, next: token === '[' ? 0 : undefined });
    else leaves.push({ text: value, path, type: quoted ? 'string' : 'literal' });
  }
  return leaves;
}

/** What a tool said, without the note that we may have put before it. That can quote the very value that was invented. */
export function resultTextOf(call: ToolCallDiagnostics): string {
  if (!call.notice && call.check?.verdict !== 'corrected') return call.resultText;
  return call.succeeded ? toPlainText(call.result) : (call.errorMessage ?? '');
}
