import { constrained } from '../readers/constraints.js';
import { DeclaredKeys } from '../readers/declared-keys.js';
import { enumReader } from '../readers/enum-reader.js';
import { libraryDecimalReader } from '../readers/library-decimal-reader.js';
import { type ListRules, listReader } from '../readers/list-reader.js';
import { readDouble } from '../readers/number-readers.js';
import { objectReader } from '../readers/object-reader.js';
import { presenceReader } from '../readers/presence-reader.js';
import type { Reader, Reading } from '../readers/reading.js';
import { SCALAR_READERS } from '../readers/scalar-readers.js';
import { type Member, unionReader } from '../readers/union-reader.js';
import { allowsNull, alternatives, requiredItems, type ShapeNode, whenMissing } from './shape-node.js';

/** A shape's reader, and whether anywhere in it an explicit null decodes differently from a missing key. */
export interface ShapeReader {
  readonly read: Reader;
  readonly nullDiffersFromAbsent: boolean;
}

type NodeOfKind<Kind> = Extract<ShapeNode, { kind: Kind }>;

/**
 * Compiles a shape to closures, once. Throws a TypeError for a shape that refers to itself with no array or object
 * between.
 */
export function compileShape(root: ShapeNode, ignoreUnknown: boolean): ShapeReader {
  const readers = new Map<ShapeNode, Reader>();
  const allNames = new Set<string>();
  let nullDiffersFromAbsent = false;

  function compile(node: ShapeNode): Reader {
    const known = readers.get(node);
    if (known) return known;
    // A recursive shape reaches itself before it is compiled, so register a forwarding reader first.
    readers.set(node, (raw, reading) => read(raw, reading));
    const read = gated(node, withLimits(node));
    readers.set(node, read);
    return read;
  }

  function withLimits(node: ShapeNode): Reader {
    if (node.kind === 'decimal' && node.make)
      return libraryDecimalReader(constrained(structure(node), node.constraints), node.make);
    if (node.kind !== 'single') return constrained(structure(node), node.constraints);
    // Check limits before rounding: 3.14 must pass a maximum of 3.14, though its 32-bit value is a little more.
    const readSent = constrained(readDouble, node.constraints);
    return (raw, reading) => {
      const { failures } = reading;
      const sent = readSent(raw, reading);
      return reading.failures > failures ? raw : SCALAR_READERS.single(sent, reading);
    };
  }

  function structure(node: ShapeNode): Reader {
    switch (node.kind) {
      case 'enum':
        return enumReader(node.members);
      case 'array': {
        const rest = compile(node.item);
        return listReader({ items: [], required: 0, rest, lone: loneRule(node.item), itemKeys: keysOf(node.item) });
      }
      case 'tuple': {
        const rest = node.rest && compile(node.rest);
        return listReader({ items: node.items.map(compile), required: requiredItems(node.items), rest, lone: 'never' });
      }
      case 'object':
        return object(node);
      case 'union':
        return unionReader(node.members.map(member));
      case 'nullable':
      case 'optional':
        return compile(node.inner);
      case 'lazy':
        if (alternatives(node.resolve()).has(node)) {
          throw new TypeError(
            `The shape "${node.name}" is defined as itself. Put the shape.lazy() inside shape.array() or shape.object().`,
          );
        }
        return compile(node.resolve());
      default:
        return SCALAR_READERS[node.kind];
    }
  }

  function object(node: NodeOfKind<'object'>): Reader {
    const properties = Object.entries(node.properties).map(([key, value]) => {
      nullDiffersFromAbsent ||= whenMissing(value) === 'omit' && keepsNull(value);
      allNames.add(key);
      return { key, read: compile(value), whenMissing: whenMissing(value), hasParts: hasParts(value) };
    });
    const rest = node.rest && compile(node.rest);
    const readKey = node.keys && compile(node.keys);
    const other = (key: string, reading: Reading): Reader | undefined =>
      !readKey || isKey(key, readKey, reading) ? rest : undefined;
    return objectReader({
      properties,
      other,
      ignoreUnknown,
      isDeclaredElsewhere: (key) => allNames.has(key),
      hasTypedRest: node.rest !== undefined && node.rest.kind !== 'unknown',
    });
  }

  function member(node: ShapeNode): Member {
    const target = node.kind === 'lazy' ? node.resolve() : node;
    return {
      read: compile(node),
      isText: target.kind === 'string',
      tags: target.kind === 'object' ? tagsOf(target) : undefined,
    };
  }

  return { read: compile(root), nullDiffersFromAbsent };
}

function gated(node: ShapeNode, read: Reader): Reader {
  if (node.kind === 'unknown' || node.kind === 'lazy' || whenMissing(node) === 'refuse') return read;
  const options = [...alternatives(node)];
  // "None" could also be the one item of a list.
  const withItems = options.flatMap((each) => (each.kind === 'array' ? [...alternatives(each.item)] : [each]));
  const keepsText = (text: string): boolean =>
    (text === 'None' ? withItems : options).some((each) =>
      each.kind === 'enum'
        ? each.members.some((member) => typeof member === 'string' && member.toLowerCase() === text.toLowerCase())
        : each.kind === 'string' || each.kind === 'unknown',
    );
  return presenceReader(read, { forNull: keepsNull(node) ? null : undefined, keepsText, isNullInvalid: false });
}

/** Whether an explicit null arrives as null. A default takes its place, as it does for a missing key. */
function keepsNull(node: ShapeNode): boolean {
  return allowsNull(node) && ![...alternatives(node)].some((each) => each.kind === 'optional' && each.hasDefault);
}

function loneRule(item: ShapeNode): ListRules['lone'] {
  const kinds = [...alternatives(item)].map((each) => each.kind);
  if (kinds.includes('array') || kinds.includes('tuple')) return 'never';
  return kinds.includes('string') || kinds.includes('unknown') || kinds.includes('url') ? 'text' : 'value';
}

function hasParts(node: ShapeNode): boolean {
  return [...alternatives(node)].some(({ kind }) => ['object', 'array', 'tuple', 'unknown'].includes(kind));
}

function keysOf(node: ShapeNode): DeclaredKeys {
  return new DeclaredKeys(
    [...alternatives(node)].flatMap((each) => (each.kind === 'object' ? Object.keys(each.properties) : [])),
  );
}

function tagsOf(node: NodeOfKind<'object'>): Member['tags'] {
  const tags = new Map<string, readonly unknown[]>();
  for (const [key, value] of Object.entries(node.properties)) {
    if (value.kind === 'enum' && !allowsNull(value)) tags.set(key, value.members);
  }
  return tags;
}

/** Whether a record's key is spelled as its type prints it. Keys are not rewritten, since two could then collide. */
function isKey(key: string, read: Reader, reading: Reading): boolean {
  const attempt = reading.attempt(read, key);
  if (attempt.failures > 0) reading.accept(attempt);
  else if (String(attempt.value) === key) return true;
  else reading.refuse('unknown_key', `the key spelled ${JSON.stringify(String(attempt.value))}`, key);
  return false;
}
