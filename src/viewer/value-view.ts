import { joinPath } from '../arguments/readers/reading.js';
import { isFailure } from '../diagnostics/failure.js';
import { isToolContent } from '../tools/content.js';
import { toPlainText } from '../values/plain-json.js';
import { Unstorable } from '../values/saved-value.js';
import { kindOf, tagOf } from '../values/value-kind.js';

/** A typed value, ready to be shown. */
export interface ValueView {
  /** Its key or index in the value above. */
  readonly key: string;
  /** As a coercion or an issue would name it. */
  readonly path: string;
  /** Such as `string`, `bigint`, `Decimal`, `Map` or `TypeError`. */
  readonly type: string;
  /** The value itself; or with `children`, how many there are. */
  readonly text: string;
  readonly children?: readonly ValueView[];
  /** How many children were left out. */
  readonly omitted?: number;
}

type Entries = readonly (readonly [key: string | number, value: unknown])[];

const MAX_CHILDREN = 500;
const MAX_NODES = 10_000;
const MAX_DEPTH = 40;
const BYTES_SHOWN = 32;

function bytesText(value: ArrayBuffer | ArrayBufferView): string {
  const bytes = ArrayBuffer.isView(value)
    ? Buffer.from(value.buffer, value.byteOffset, value.byteLength)
    : Buffer.from(value);
  const hex = bytes.toString('hex', 0, BYTES_SHOWN).replace(/..(?!$)/g, '$& ');
  return `${hex}${bytes.length > BYTES_SHOWN ? ' …' : ''} (${bytes.length} bytes)`;
}

function describe(value: unknown): [type: string, content: string | Entries] {
  if (typeof value !== 'object') return [typeof value, Object.is(value, -0) ? '-0' : String(value)];
  if (value === null) return ['null', 'null'];
  if (value instanceof Unstorable) return ['not stored', value.description];
  const mark = isFailure(value) ? 'fail(…)' : isToolContent(value) ? 'toolContent(…)' : undefined;
  if (mark) return [mark, Object.entries(value).filter(([key]) => !key.startsWith('__onrecord'))];
  switch (kindOf(value)) {
    case 'array':
      return ['array', [...(value as unknown[]).entries()]];
    case 'set':
      return ['Set', [...[...(value as Set<unknown>)].entries()]];
    case 'map':
      return ['Map', [...(value as Map<unknown, unknown>)].map(([key, item]) => [toPlainText(key), item])];
    case 'error': {
      const keys = Object.getOwnPropertyNames(value).filter((key) => key !== 'name');
      return [String((value as Error).name), keys.map((key) => [key, Reflect.get(value, key)])];
    }
    case 'bytes':
      return [tagOf(value), bytesText(value as ArrayBuffer)];
    case 'plain':
    case 'instance':
      return ['object', Object.entries(value)];
    default:
      return [tagOf(value).replace('Temporal.', ''), toPlainText(value)];
  }
}

/** A value as a tree that names each type. A very large one is cut, and says where. */
export function viewOf(root: unknown): ValueView {
  const above: unknown[] = [];
  let nodes = 0;
  function view(value: unknown, key: string, path: string): ValueView {
    nodes++;
    if (above.includes(value)) return { key, path, type: 'circular', text: 'a value above' };
    const [type, content] = describe(value);
    if (typeof content === 'string') return { key, path, type, text: content };
    const children: ValueView[] = [];
    above.push(value);
    for (const [name, item] of content) {
      if (children.length === MAX_CHILDREN || nodes >= MAX_NODES || above.length > MAX_DEPTH) break;
      children.push(view(item, String(name), joinPath(path, name)));
    }
    above.pop();
    return { key, path, type, text: String(content.length), children, omitted: content.length - children.length };
  }
  return view(root, '', '');
}
