/** Ranges of code points, each from its first to its last. */
export type Ranges = (readonly [number, number])[];

const LAST_POINT = 0x10ffff;
/** Past Latin-1, the characters at which `\s` and `.` change their answer. */
const SPACES = [0x1680, 0x2000, 0x200a, 0x2028, 0x2029, 0x202f, 0x205f, 0x3000, 0xfeff];
const SPELLED = /\\u\{([\da-f]+)\}|\\u(d[89ab]..)\\u(d[c-f]..)|\\u([\da-f]{4})|\\\\/gi;
const PROPERTY = /\\p\{([^}]+)\}|\\\\/gi;

const edgesByProperty = new Map<string, number[]>();

/**
 * The characters that one atom of a pattern matches, such as `\s`, `.` or `[^a-z\p{Lu}]`. JavaScript's own engine is
 * asked at each place where the answer can change, so that the atom keeps its exact meaning in another engine.
 */
export function charactersOf(atom: string, unicode: boolean): Ranges {
  const last = unicode ? LAST_POINT : 0xffff;
  const edges = [...SPACES, ...pointsIn(atom)].flatMap((point) => [point, point + 1]);
  const ofProperties = unicode ? [...atom.matchAll(PROPERTY)].flatMap(([, name]) => (name ? edgesOf(name) : [])) : [];
  const latin = Array.from({ length: 257 }, (_, point) => point);
  const starts = [...new Set([...latin, ...edges, ...ofProperties])].filter((point) => point <= last);
  starts.sort((a, b) => a - b);

  const expression = new RegExp(`^${atom}$`, unicode ? 'u' : '');
  const ranges: Ranges = [];
  for (const [index, start] of starts.entries()) {
    if (!expression.test(String.fromCodePoint(start))) continue;
    const previous = ranges.at(-1)?.[1] === start - 1 ? ranges.pop() : undefined;
    ranges.push([previous?.[0] ?? start, (starts[index + 1] ?? last + 1) - 1]);
  }
  return ranges;
}

/** Every character that an atom may name, whether it is read by code points or by code units. */
function pointsIn(atom: string): number[] {
  const spelled = [...atom.matchAll(SPELLED)].map(([, ...parts]) =>
    parts
      .flatMap((hex) => (Number.parseInt(hex, 16) <= LAST_POINT ? String.fromCodePoint(Number.parseInt(hex, 16)) : []))
      .join(''),
  );
  return [atom, ...spelled].flatMap((text) =>
    [...text, ...text.split('')].map((each) => each.codePointAt(0) as number),
  );
}

/** The code points at which a Unicode property begins or ceases to hold. */
function edgesOf(property: string): number[] {
  let edges = edgesByProperty.get(property);
  if (edges) return edges;
  edges = [];
  const expression = new RegExp(`\\p{${property}}`, 'u');
  for (let point = 0, held = false; point <= LAST_POINT; point++) {
    if (expression.test(String.fromCodePoint(point)) === held) continue;
    held = !held;
    edges.push(point);
  }
  edgesByProperty.set(property, edges);
  return edges;
}
