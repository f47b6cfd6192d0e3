import type { Node, TypeAliasDeclaration } from 'typescript/ast';
import { type TemplateLiteralType, type Type, TypeFlags } from 'typescript/sync';
import { type TypeModel, unsupported } from '../model.js';
import { hasProperty } from './lookups.js';

/** The builders for the marker properties of the width types, each `__onrecord` and a key. */
const widths = new Map(
  'Byte SByte Int16 UInt16 Int32 UInt32 Int Int64 UInt64 Single Double Guid'
    .split(' ')
    .map((name) => [`__onrecord${name}`, name.toLowerCase()]),
);

const primitives: readonly (readonly [TypeFlags, string])[] = [
  [TypeFlags.String, 'string'],
  [TypeFlags.Number, 'number'],
  [TypeFlags.BigInt, 'bigint'],
  [TypeFlags.Null, 'null'],
  [TypeFlags.Unknown, 'unknown'],
];

/** Classes by name, each with a member that tells it from a user's own type of that name, and its builder. */
const classes = new Map<string, readonly [member: string, builder: string]>([
  ['Date', ['getUTCFullYear', 'dateTime']],
  ['URL', ['searchParams', 'url']],
  ['Decimal', ['toDecimalPlaces', 'decimal']],
  ['ZonedDateTime', ['withTimeZone', 'dateTimeOffset']],
  ['Duration', ['negated', 'timeSpan']],
  ['PlainDate', ['toPlainYearMonth', 'plainDate']],
  ['PlainTime', ['until', 'plainTime']],
  ['PlainDateTime', ['withPlainTime', 'plainDateTime']],
  ['Instant', ['toZonedDateTimeISO', 'instant']],
]);

/** What to use in place of well-known types that JSON can't carry. */
const replacements: readonly (readonly [RegExp, string])[] = [
  [/^(Readonly|Weak)?Map$/, 'Use a Record<string, …>.'],
  [/^((Readonly|Weak)?Set|(Async)?(Iterable|Generator))$/, 'Use an array (with @uniqueItems for a set).'],
  [/^(RegExp)$/, 'Take a string and convert it in the function.'],
  [/^(Buffer|Blob|File|ArrayBuffer|(Uint|Int|Float)\d+Array)$/, 'Take a base64 string or a path.'],
  [/^Promise(Like)?$/, 'Take the value itself.'],
  [/^AbortSignal$/, 'Give it a parameter of its own, where it is passed in for you.'],
  [/^(String|Number|Boolean|BigInt|Object)$/, 'Use the primitive type, in lower case.'],
];

/** A type without parts. */
export function scalar(builder: string): TypeModel {
  return { kind: 'scalar', builder };
}

/** The model of a primitive type other than a literal, if it is one. */
export function primitiveOf(type: Type): TypeModel | undefined {
  if (type.isTemplateLiteralType()) return templateOf(type);
  const builder = primitives.find(([flag]) => type.flags & flag)?.[1];
  return builder === undefined ? undefined : scalar(builder);
}

/** The builder of a width type such as `Int32`, if this member of an intersection is its marker. */
export function widthOf(part: Type): string | undefined {
  return part
    .getProperties()
    .map(({ name }) => widths.get(name))
    .find(Boolean);
}

/** The model of a class that has a builder, such as `Date`, if it is one. */
export function knownClassOf(type: Type): TypeModel | undefined {
  const [member, builder] = classes.get(type.getSymbol()?.name ?? '') ?? [];
  return member && builder && hasProperty(type, member) ? scalar(builder) : undefined;
}

/** Whether a declaration has the name of a type with a builder of its own, whose comment the model does not need. */
export function isBuiltIn(declaration: Node): boolean {
  const name = (declaration as TypeAliasDeclaration).name?.text ?? '';
  return widths.has(`__onrecord${name}`) || classes.has(name) || /^(DateTimeOffset|TimeSpan)$/.test(name);
}

/** The fix for an object type that has behaviour. */
export function replacementFor(type: Type): string {
  const name = type.getSymbol()?.name ?? '';
  return (
    replacements.find(([names]) => names.test(name))?.[1] ??
    'Take plain data, such as an id. To use a service, make the tool a method of a class that holds it.'
  );
}

const placeholders: readonly (readonly [TypeFlags, string])[] = [
  [TypeFlags.String, '[\\s\\S]*'],
  [TypeFlags.Number, '-?\\d+(?:\\.\\d+)?(?:[eE][+-]?\\d+)?'],
  [TypeFlags.BigInt, '-?(?:0|[1-9]\\d*)'],
];

function templateOf(type: TemplateLiteralType): TypeModel {
  const parts = type.getTypes().map((part) => placeholders.find(([flag]) => part.flags & flag)?.[1]);
  if (parts.includes(undefined))
    return unsupported("is a template literal type that can't become a pattern. Use string with @pattern.");
  const pattern = type.texts.map((text, i) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&') + (parts[i] ?? '')).join('');
  return { ...scalar('string'), limits: { pattern: `^${pattern}$` }, nominal: true };
}
