import { format as formats } from '@cfworker/json-schema';
import { isTypeAliasDeclaration, type Node } from 'typescript/ast';
import { type Shape, shape } from '../../arguments/shapes/shape.js';
import type { Constraints } from '../../arguments/shapes/shape-node.js';
import { checkConstraint, NUMERIC_KEYWORDS, type ShapeOptions } from '../../arguments/shapes/shape-options.js';
import { nearest } from '../../values/nearest.js';
import { core, described, type Limits, mapCore, type TypeModel } from '../model.js';
import { error, type Problem, warning } from '../problem.js';
import { isInPackage } from '../project/file-tree.js';
import {
  commentsFrom,
  descriptionOf,
  docCommentOf,
  docOf,
  knownTag,
  limitTags,
  parseComment,
  type Tag,
  toolTags,
} from './doc-comment.js';

const bounds: Record<string, readonly string[]> = {
  min: ['minimum', 'minLength', 'minItems', 'minProperties'],
  max: ['maximum', 'maxLength', 'maxItems', 'maxProperties'],
};

/** A type with the description and limits from the doc comment of a property, parameter or type declaration. */
export function documented(type: TypeModel, declaration: Node): TypeModel {
  const inner = core(type);
  const instead = inner.kind === 'unsupported' && inner.instead && documented(inner.instead, declaration);
  return withDoc(instead ? mapCore(type, () => ({ ...inner, instead })) : type, declaration);
}

function withDoc(type: TypeModel, declaration: Node): TypeModel {
  const doc = docOf(declaration);
  const limits = doc.tags.filter(({ name }) => limitTags.includes(name));
  // The comment of `Exclude` or `Brand` is about the operator, not about the value.
  const isOperator = isTypeAliasDeclaration(declaration) && declaration.typeParameters !== undefined;
  const limited = described(limits.reduce(withLimit, type), isOperator ? undefined : descriptionOf(doc));
  // The user can't edit a package's comments, and they were not written for us.
  if (isInPackage(declaration.getSourceFile().fileName)) {
    return mapCore(limited, (inner) => ({ ...inner, problems: core(type).problems }));
  }
  const misplaced = doc.tags
    .filter(({ name }) => toolTags.includes(name) && name !== 'group')
    .map(({ name, place }) => error(place, `@${name} belongs in the doc comment of an @agentFunction.`));
  return withProblems(limited, [...misplaced, ...misspelledTags(doc.tags), ...strayLimits(declaration)]);
}

/** A type with the limit of one tag, or with the reason why that can't apply. */
export function withLimit(type: TypeModel, tag: Tag): TypeModel {
  return mapCore(type, (target) => {
    if (target.kind === 'unsupported') return target;
    // A reference takes no limits, so its first level is written out.
    const body = target.kind === 'recursive' ? target.definition.body : undefined;
    const inner = body ? described({ ...body, nominal: true }, target.description) : target;
    const keywords = (bounds[tag.name] ?? [tag.name]).filter((keyword) => takes(inner, keyword));
    try {
      const [keyword] = keywords;
      if (keyword === undefined) throw new TypeError(misfit(inner, tag.name));
      if (keywords.length > 1) throw new TypeError(`it could mean @${keywords.join(' or @')}. Write the one you mean.`);
      const value = limitValue(keyword, tag.value);
      checkConstraint(keyword as keyof Constraints, value);
      const limits = narrowed(inner.limits ?? {}, keyword, value);
      const [least, most] = [keyword.replace(/^max/, 'min'), keyword.replace(/^min/, 'max')];
      if (least !== most && Number(limits[least]) > Number(limits[most])) {
        throw new TypeError(`@${least} ${limits[least]} is above @${most} ${limits[most]}, so no value could pass.`);
      }
      const isUnchecked = keyword === 'format' && !Object.hasOwn(formats, value as string);
      const advice = `@format ${value} is shown to the model but not enforced. Use @pattern, or a JSON Schema format.`;
      return withProblems({ ...inner, limits }, isUnchecked ? [warning(tag.place, advice)] : []);
    } catch (cause) {
      return withProblems(target, [error(tag.place, `@${tag.name} can't apply: ${(cause as Error).message}`)]);
    }
  });
}

/** Warnings for tags that are one slip away from ours, since a limit that is silently dropped is not enforced. */
export function misspelledTags(tags: readonly Tag[]): Problem[] {
  return tags.flatMap(({ name, place }) => {
    const meant = knownTag(name) || name.length < 5 ? undefined : nearest(name, [...limitTags, 'idempotent']);
    const isClose = meant !== undefined && Math.abs(meant.length - name.length) <= 2 && meant[0] === name[0];
    return isClose ? [warning(place, `@${name} is not a tag that onrecord reads. Did you mean @${meant}?`)] : [];
  });
}

/** A type that carries some more problems. */
export function withProblems(type: TypeModel, problems: readonly Problem[]): TypeModel {
  if (problems.length === 0) return type;
  return mapCore(type, (inner) => ({ ...inner, problems: [...(inner.problems ?? []), ...problems] }));
}

/** Limits in the comments around a declaration that are no doc comment of anything. */
function strayLimits(declaration: Node): Problem[] {
  const { text } = declaration.getSourceFile();
  const own = docCommentOf(declaration)?.start;
  const afterSeparator = declaration.end + (text[declaration.end] === ',' ? 1 : 0);
  const trailing = commentsFrom(text, afterSeparator).filter(({ start, text: comment }) => {
    const isOnSameLine = !/[\r\n]/.test(text.slice(declaration.end, start));
    return isOnSameLine && /^[ \t]*[\r\n)}]/.test(text.slice(start + comment.length, start + comment.length + 80));
  });
  // Commented-out code keeps its tags, so only a comment that opens with one is taken for a mistake.
  return [...commentsFrom(text, declaration.pos), ...trailing]
    .filter((comment) => comment.start !== own && /^\/[/*]+\s*@/.test(comment.text))
    .concat(trailing)
    .flatMap((comment) => parseComment(comment, declaration).tags)
    .filter(({ name }) => limitTags.includes(name))
    .map(({ name, place }) =>
      error(place, `@${name} has no effect here. Put it in a /** doc comment */ just before what it limits.`),
    );
}

/** Asks the builders themselves, so that the generator accepts exactly the limits that they do. */
function takes(type: TypeModel, keyword: string): boolean {
  if (type.kind === 'unsupported' && type.instead) return takes(type.instead, keyword);
  if (type.kind === 'union') return type.members.some((member) => takes(core(member), keyword));
  const sample = keyword === 'uniqueItems' ? true : keyword === 'pattern' || keyword === 'format' ? 'x' : 1;
  const options = { [keyword]: sample } as ShapeOptions;
  try {
    if (type.kind === 'scalar') (shape[type.builder as 'string'] as (options: ShapeOptions) => Shape)(options);
    else if (type.kind === 'array' || type.kind === 'tuple') shape.array(shape.null(), options);
    else if (type.kind === 'object' || type.kind === 'record') shape.object({}, options);
    else return false;
    return true;
  } catch {
    return false;
  }
}

function misfit(type: TypeModel, name: string): string {
  const kind = type.kind === 'scalar' ? type.builder : type.kind;
  const fitting = limitTags.filter((keyword) => takes(type, keyword)).map((keyword) => `@${keyword}`);
  const forItems =
    type.kind === 'array' && takes(core(type.item), name)
      ? ' To limit the items, put it on an alias for their type.'
      : '';
  return `the type here (${kind}) takes ${fitting.length > 0 ? fitting.join(', ') : 'no limits'}.${forItems}`;
}

/** A limit where a type is used adds to those of its alias, and never lifts them. */
function narrowed(limits: Limits, keyword: string, value: Limits[string]): Limits {
  const earlier = limits[keyword];
  if (earlier === undefined || earlier === value) return { ...limits, [keyword]: value };
  const direction = /^(exclusiveM|m)in/.test(keyword) ? 1 : /^(exclusiveM|m)ax/.test(keyword) ? -1 : 0;
  if (direction !== 0 && (Number(value) - Number(earlier)) * direction >= 0) return { ...limits, [keyword]: value };
  throw new TypeError(`the type already has @${keyword} ${earlier}, which can only be tightened. Remove one of them.`);
}

function limitValue(keyword: string, written: string): Limits[string] {
  if (keyword === 'pattern') return patternOf(written);
  const text = written
    .replace(/^[:=]\s*|[.,;]$/g, '')
    .replace(/^\((.*)\)$/, '$1')
    .replace(/^(["'`])(.*)\1$/, '$2');
  if (keyword === 'uniqueItems') return text === '' || text === 'true' || (text === 'false' ? false : text);
  if (keyword === 'format') {
    if (/^[\w-]+$/.test(text)) return text;
    throw new TypeError('it takes the name of one format, such as email.');
  }
  const digits = text.replace(/(?<=\d)_(?=\d)|(?<=\d)n$|^\+/g, '').replace(/^(-?)\./, '$10.');
  if (!/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(digits)) return text;
  // A bound that a double might alter stays text.
  const isExact = digits.replace(/e.*|\D/gi, '').length <= 15 && Number.isFinite(Number(digits));
  return isExact || !(NUMERIC_KEYWORDS as readonly string[]).includes(keyword) ? Number(digits) : digits;
}

function patternOf(written: string): string {
  const text = written.replace(/^[:=]\s+/, '');
  if (text === '') throw new TypeError('it needs a regular expression, on the same line.');
  const quoted = /^(["'`])(.+)\1$/.exec(text)?.[2];
  const [, source, flags] = /^\/(.+)\/([dgimsuvy]*)$/.exec(text) ?? [];
  if (source === undefined) return quoted ?? text;
  if (flags !== '' && flags !== 'u')
    throw new TypeError('JSON Schema has no flags. Spell the cases out, as in [a-zA-Z].');
  if (source.startsWith('^') || source.endsWith('$')) return source;
  throw new TypeError('the outer slashes may or may not be part of the pattern. Remove them, or write them as \\/.');
}
