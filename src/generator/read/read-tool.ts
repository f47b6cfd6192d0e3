import { isClassDeclaration, type Node } from 'typescript/ast';
import { type Signature, type Type, TypeFlags } from 'typescript/sync';
import { core, described, type Field, type ToolModel, type TypeModel, walk } from '../model.js';
import { error, type Place, type Problem, placeOf, warning } from '../problem.js';
import { type Doc, descriptionOf, prose, READ_ONLY, type Tag } from './doc-comment.js';
import { misspelledTags } from './limits.js';
import { hasProperty } from './lookups.js';
import { omissionNotices, subjectOf } from './omissions.js';
import { withParameterDocs } from './parameter-docs.js';
import { functionOf, readParameters } from './read-parameters.js';
import type { TypeReader } from './read-type.js';
import { annotationOf } from './written-type.js';

/** A function or method that is marked as a tool. */
export interface Marked {
  readonly declaration: Node;
  readonly doc: Doc;
  readonly type: Type;
  /** Its name in the source; none for an anonymous default export. */
  readonly name: string | undefined;
  readonly path: readonly string[];
}

const validName = /^[\p{L}\p{N}_$./-]+$/u;

/** Reads one tool, adding what is wrong with it to `problems`. Gives nothing if it has no single signature or no name. */
export function readTool(reader: TypeReader, marked: Marked, problems: Problem[]): ToolModel | undefined {
  const { declaration, doc, type, path } = marked;
  const place = placeOf(declaration);
  const name = publishedName(marked, problems);
  const [signature, ...overloads] = type.getCallSignatures();
  const refusal = !signature
    ? 'is not a function, or its type is unknown. Mark a function, or remove @agentFunction.'
    : overloads.length > 0
      ? 'is overloaded, and a tool has one signature. Mark a function that calls the overload you want.'
      : !isClassDeclaration(declaration.parent) && needsThis(reader, signature)
        ? 'declares `this`, but a tool is called without one. Make it a method of a class.'
        : undefined;
  if (refusal) problems.push(error(place, `\`${marked.name ?? 'default'}\` ${refusal}`));
  if (refusal || !signature || name === undefined) return undefined;

  const list = readParameters(reader, signature, declaration, problems);
  const parameters = withParameterDocs(list, doc, problems);
  const description = descriptionOf(doc);
  problems.push(...misspelledTags(doc.tags), ...inputProblems(parameters, name, place));
  if (!description) {
    problems.push(
      warning(place, `\`${name}\` has no description. Say in its doc comment what it does and when to use it.`),
    );
  }
  for (const field of parameters.kind === 'object' ? parameters.fields : [])
    problems.push(...advice(field, name, place));

  return {
    name,
    path,
    exportName: marked.name ?? name,
    description,
    groups: [...new Set(doc.tags.filter((tag) => tag.name === 'group').flatMap((tag) => groupsOf(tag, problems)))],
    idempotent: doc.tags.some((tag) => tag.name === 'idempotent' && isSet(tag, problems)),
    readOnly: isReadOnly(doc, problems),
    parameters,
    arguments: list.arguments,
    returns: readReturns(reader, signature, marked, problems),
    place,
  };
}

/** What a model can't send of a type, and what is wrong with its tags. `owner` names the tool or the output. */
export function inputProblems(root: TypeModel, owner: string, ownerPlace: Place): Problem[] {
  const problems = [...walk(root)].flatMap(({ type, path, place = ownerPlace }) => [
    ...(type.problems ?? []),
    ...(type.kind === 'unsupported' ? [error(place, `${subjectOf(path, owner)} ${type.reason}`)] : []),
  ]);
  return [...problems, ...omissionNotices(root, owner, ownerPlace)];
}

function needsThis(reader: TypeReader, signature: Signature): boolean {
  const parameter = signature.getThisParameter();
  const anything = TypeFlags.Void | TypeFlags.Undefined | TypeFlags.AnyOrUnknown;
  return parameter !== undefined && !(reader.checker.getTypeOfSymbol(parameter).flags & anything);
}

function publishedName({ doc, name, declaration }: Marked, problems: Problem[]): string | undefined {
  const tag = doc.tags.find((candidate) => candidate.name === 'agentFunction');
  const given = tag?.value
    .replace(/^[:=]\s*/, '')
    .replace(/^\((.*)\)$/, '$1')
    .replace(/^(["'`])(.*)\1$/, '$2');
  if (given ? validName.test(given) : name !== undefined) return given || name;
  const message = given
    ? 'The text after @agentFunction is the name of the tool, so it must be one word. Put the description above the tag.'
    : 'This function has no name. Name the function, or name the tool: @agentFunction name';
  problems.push(error(tag?.place ?? placeOf(declaration), message));
  return undefined;
}

function groupsOf({ value, place }: Tag, problems: Problem[]): string[] {
  const names = value.split(/\s*,\s*/);
  if (names.every((name) => validName.test(name))) return names;
  problems.push(error(place, '@group takes a one-word name, or several with commas between them.'));
  return [];
}

function isSet({ name, value, place }: Tag, problems: Problem[]): boolean {
  if (!['', 'true', 'false'].includes(value))
    problems.push(error(place, `@${name} takes no text. Move the text into the description, above the tags.`));
  return value !== 'false';
}

function isReadOnly({ tags }: Doc, problems: Problem[]): boolean {
  const own = tags.filter(({ name }) => name === READ_ONLY);
  const alike = own.length === 0 && tags.find(({ name }) => /^read[-_]?only$/i.test(name));
  if (alike) {
    const message = `@${alike.name} does not mark a tool as a read. If the tool changes nothing, write @${READ_ONLY}.`;
    problems.push(warning(alike.place, message));
  }
  return own.length > 0 && own.every((tag) => isSet(tag, problems));
}

function advice({ name, type, place }: Field, tool: string, toolPlace: Place): Problem[] {
  const inner = core(type);
  const say = (text: string): Problem[] => [warning(place ?? toolPlace, `\`${name}\` of \`${tool}\` ${text}`)];
  if (inner.kind === 'unsupported') return [];
  if (!inner.description) {
    const speaksForItself = inner.kind === 'object' && inner.fields.every((field) => core(field.type).description);
    return speaksForItself ? [] : say(`has no description. Add one: @param ${name} …`);
  }
  const isJson = /(?<![.\w])JSON\b(?![ -](file|path|pointer|key|field|property)\b)/i.test(inner.description);
  return inner.kind === 'scalar' && inner.builder === 'string' && isJson
    ? say('is a string described as JSON. Declare it as an array or object, so that it gets a schema and is checked.')
    : [];
}

/** The shape of the result, if all of it can be expressed. What `fail` returns is no result, so it is left out. */
function readReturns(
  reader: TypeReader,
  signature: Signature,
  marked: Marked,
  problems: Problem[],
): TypeModel | undefined {
  const type = reader.checker.getAwaitedType(signature.getReturnType());
  if (!type) return undefined;
  const has = (member: Type, marker: string): boolean => member.isObjectType() && hasProperty(member, marker);
  if ((type.isUnionType() ? type.getTypes() : [type]).some((member) => has(member, '__onrecordContent')))
    return undefined;

  const written = annotationOf(functionOf(marked.declaration));
  const model = reader.readWithout((member) => has(member, '__onrecordFailure'), type, written);
  const parts = [...walk(model)].map((visit) => visit.type);
  const isExpressible =
    type.flags !== TypeFlags.Unknown &&
    !['optional', 'unsupported'].includes(model.kind) &&
    // An undefined item is written as null, which its type does not say.
    parts.every((part) =>
      part.kind === 'unsupported' ? part.isAny : part.kind !== 'array' || part.item.kind !== 'optional',
    );
  if (!isExpressible) return undefined;
  problems.push(...parts.flatMap((part) => part.problems ?? []));
  const tag = marked.doc.tags.find(({ name }) => name === 'returns');
  return described(model, tag && prose(tag.value.replace(/^\{[^@].*?\}\s*|^-\s+/g, '') + tag.following));
}
