import * as ast from 'typescript/ast';
import { type Checker, type Type, TypeFlags } from 'typescript/sync';
import { descriptionOf, docOf } from './doc-comment.js';
import { documented } from './limits.js';
import { type TypeModel, unsupported } from './model.js';
import { scalar } from './scalar-types.js';
import { follow, partsOf, type Written } from './written-type.js';

/** A member of a union as written, with the aliases of the inner unions that it came through. */
interface WrittenMember {
  readonly written: Written;
  readonly through: readonly ast.Node[];
}

/** Reads the members of a union other than null and undefined. Literals become one enum, in the order written. */
export function readUnion(
  checker: Checker,
  types: readonly Type[],
  written: Written | undefined,
  read: (type: Type, written?: Written) => TypeModel,
): TypeModel {
  const sources = sourcesOf(checker, types, written);
  const order = [...sources.keys()];
  const rank = (type: Type): number => (sources.has(type.id) ? order.indexOf(type.id) : order.length);
  const sorted = types.toSorted((a, b) => rank(a) - rank(b));

  const isBoolean = types.filter(({ flags }) => flags & TypeFlags.BooleanLiteral).length === 2;
  const rest = sorted.filter(({ flags }) => !(isBoolean && flags & TypeFlags.BooleanLiteral));
  const literals = rest.filter((type) => type.isLiteralType());
  const members = [
    ...(literals.length > 0 ? [readLiterals(literals)] : []),
    ...(isBoolean ? [scalar('boolean')] : []),
    ...rest
      .filter((type) => !type.isLiteralType())
      .map((type) => {
        const source = sources.get(type.id);
        return (source?.through ?? []).reduceRight(documented, read(type, source?.written));
      }),
  ];
  const [only] = members;
  return only && members.length === 1 ? only : { kind: 'union', members };
}

/** Reads literal types as an enum. Members of an `enum` bring their names and docs, since `0` alone says nothing. */
function readLiterals(types: readonly (Type & { value: string | number | boolean | bigint })[]): TypeModel {
  const values = types.map(({ value }) => value).filter((value) => typeof value !== 'bigint');
  if (values.length < types.length) return unsupported('has bigint literals. Use strings, or bigint with limits.');
  const enumMembers = types.filter(({ flags }) => flags & TypeFlags.EnumLiteral);
  const legend = enumMembers.flatMap((type) => {
    const declared = type.getSymbol()?.declarations[0]?.resolve();
    // The type of an enum with one member is the enum's own.
    const member = declared && ast.isEnumDeclaration(declared) ? declared.members[0] : declared;
    if (!member || !ast.isEnumMember(member)) return [];
    const name = typeof type.value === 'number' ? ` = ${member.name.getText()}` : '';
    const meaning = descriptionOf(docOf(member));
    return name || meaning ? [`${JSON.stringify(type.value)}${name}${meaning && `: ${meaning}`}`] : [];
  });
  return { kind: 'enum', values, legend: legend.join('\n'), nominal: enumMembers.length > 0 };
}

/** Where each member of a union was written, by type id, in the order written. */
function sourcesOf(checker: Checker, types: readonly Type[], written: Written | undefined): Map<number, WrittenMember> {
  const sources = new Map<number, WrittenMember>();
  const members = written && ast.isUnionTypeNode(written.node) ? writtenMembers(checker, written, []) : [];
  const byValue = new Map(types.flatMap((type) => (type.isLiteralType() ? [[String(type.value), type] as const] : [])));
  for (const member of members) {
    const { node } = member.written;
    const type = ast.isLiteralTypeNode(node)
      ? byValue.get((node.literal as ast.StringLiteral).text)
      : checker.getTypeFromTypeNode(node as ast.TypeNode);
    if (type && !sources.has(type.id)) sources.set(type.id, member);
  }
  // `Page<T> | null` names a type that is not yet instantiated, so its id is not the member's.
  const [type, ...otherTypes] = types.filter(({ id }) => !sources.has(id));
  const matched = new Set(types.map(({ id }) => sources.get(id)));
  const [member, ...others] = members.filter((candidate) => !matched.has(candidate));
  if (type && member && otherTypes.length + others.length === 0) sources.set(type.id, member);
  return sources;
}

function writtenMembers(checker: Checker, union: Written, through: readonly ast.Node[]): WrittenMember[] {
  return partsOf(union).flatMap((written) => {
    if (/^(null|undefined)$/.test(written.node.getText())) return [];
    const { end, declarations } = follow(checker, written);
    if (end && ast.isUnionTypeNode(end.node) && through.length < 32) {
      return writtenMembers(checker, end, [...through, ...declarations]);
    }
    return [{ written, through }];
  });
}
