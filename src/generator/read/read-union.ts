import * as ast from 'typescript/ast';
import { type Checker, type Type, TypeFlags } from 'typescript/sync';
import { type TypeModel, unsupported, walk } from '../model.js';
import { descriptionOf, docOf } from './doc-comment.js';
import { documented } from './limits.js';
import { scalar } from './scalar-types.js';
import { follow, presentMembersOf, type Written } from './written-type.js';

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
  const sources = written && ast.isUnionTypeNode(written.node) ? sourcesOf(checker, types, written) : [];
  const rank = (type: Type): number => {
    const index = sources.findIndex((source) => source.type === type);
    return index < 0 ? sources.length : index;
  };
  const isBoolean = types.filter(({ flags }) => flags & TypeFlags.BooleanLiteral).length === 2;
  const sorted = types
    .filter(({ flags }) => !(isBoolean && flags & TypeFlags.BooleanLiteral))
    .sort((a, b) => rank(a) - rank(b));

  // To the checker `Sku | Email | 'none'` is just `string`. Once limits count, they are three members again.
  const others = sorted
    .filter((type) => !type.isLiteralType())
    .flatMap((type) => {
      const models = sources
        .filter((source) => source.type === type)
        .map((source) => source.through.reduceRight(documented, read(type, source.written)));
      return models.some(isLimited) ? models : [models[0] ?? read(type)];
    });
  const absorbed = others.some(({ limits }) => limits) ? sources.map(({ type }) => type) : [];
  const literals = [...new Set([...sorted, ...absorbed])].filter((type) => type.isLiteralType());
  const members = [
    ...(literals.length > 0 ? [readLiterals(literals)] : []),
    ...(isBoolean ? [scalar('boolean')] : []),
    ...others,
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

function isLimited(model: TypeModel): boolean {
  return [...walk(model)].some(({ type }) => type.limits ?? type.problems);
}

/** The members of a union in the order written, each with its type. */
function sourcesOf(checker: Checker, types: readonly Type[], union: Written): (WrittenMember & { type: Type })[] {
  const byText = new Map(types.flatMap((type) => (type.isStringLiteralType() ? [[type.value, type] as const] : [])));
  const typeOf = (written: Written): Type => {
    const { node } = written;
    const known = ast.isLiteralTypeNode(node) && ast.isStringLiteral(node.literal) && byText.get(node.literal.text);
    const type = known || checker.getTypeFromTypeNode(node as ast.TypeNode);
    const argument = type.isTypeParameter() ? follow(checker, written).end : undefined;
    return argument ? checker.getTypeFromTypeNode(argument.node as ast.TypeNode) : type;
  };
  const sources = writtenMembers(checker, union, []).map((member) => ({ ...member, type: typeOf(member.written) }));
  if (union.bindings.size === 0) return sources;
  // In `T[] | string`, the first is written before it is instantiated. One such member can be paired by elimination.
  const [type, ...otherTypes] = types.filter((type) => !sources.some((source) => source.type === type));
  const [source, ...otherSources] = sources.filter(({ type }) => !types.includes(type) && !type.isLiteralType());
  if (type && source && otherTypes.length + otherSources.length === 0) source.type = type;
  return sources;
}

function writtenMembers(checker: Checker, union: Written, through: readonly ast.Node[]): WrittenMember[] {
  return presentMembersOf(union).flatMap((written) => {
    const { end, declarations } = follow(checker, written);
    if (end && ast.isUnionTypeNode(end.node) && through.length < 32) {
      return writtenMembers(checker, end, [...through, ...declarations]);
    }
    return [{ written, through }];
  });
}
