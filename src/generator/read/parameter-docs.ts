import { nearest } from '../../values/nearest.js';
import { core, described, mapCore, type TypeModel } from '../model.js';
import { error, type Problem, warning } from '../problem.js';
import { type Doc, limitTags, prose, type Tag, textAfter } from './doc-comment.js';
import { withLimit } from './limits.js';
import { opened, type ParameterList } from './read-parameters.js';

type Change = (type: TypeModel) => TypeModel;

/** `{type} [name=default] - text`, of which only the name is needed. */
const paramTag =
  /^(?:\{(?:[^{}]|\{[^{}]*\})*\}\s*)?(?:\[([^\s=\]]+)(?:[^[\]]|\[[^\]]*\])*\]|(?:\.\.\.)?([^\s:]+))\s*(?:[-–—:]\s+)?(.*)$/s;

/**
 * The parameters with what the function's doc comment says about them. A limit belongs to the parameter that it
 * names (`@minimum count 1`), or else to the `@param` that it follows.
 */
export function withParameterDocs(parameters: ParameterList, { tags }: Doc, problems: Problem[]): TypeModel {
  const isFlattened = parameters.arguments.some(({ kind }) => kind === 'flattened');
  const names = parameters.object.fields.map(({ name }) => name);
  let object: TypeModel = parameters.object;

  /** Changes the parameter or property that `name` stands for, if there is one. */
  function change(name: string, how: Change): boolean {
    const path = name.replaceAll('[]', '').split('.');
    const changed =
      changeAt(object, path, how) ?? (isFlattened && path.length > 1 && changeAt(object, path.slice(1), how));
    if (changed) object = changed;
    return Boolean(changed);
  }

  function limit(tag: Tag, subject: string | undefined): void {
    const [, first = '', rest = ''] = /^(\S*)\s*(.*)$/s.exec(tag.value) ?? [];
    const mayBeNamed = rest !== '' || tag.name === 'uniqueItems';
    if (mayBeNamed && change(first.replace(/:$/, ''), (type) => withLimit(type, { ...tag, value: rest }))) return;
    if (subject !== undefined && change(subject, (type) => withLimit(type, tag))) return;
    const example = `@${tag.name} ${names[0] ?? 'name'} ${rest || first}`.trim();
    const fix = `Put it right after that parameter's @param, or name the parameter: ${example}`;
    problems.push(error(tag.place, `@${tag.name} does not say which parameter it limits. ${fix}`));
  }

  let subject: string | undefined;
  for (const [index, tag] of tags.entries()) {
    if (limitTags.includes(tag.name)) {
      limit(tag, subject);
    } else if (tag.name === 'param') {
      const [, bracketed, plain, text = ''] = paramTag.exec(tag.value) ?? [];
      const name = bracketed ?? plain ?? '';
      subject = name;
      const description = prose(text + tag.following + textAfter(tags, index));
      const isKnown = change(name, (type) => described(type, description)) || parameters.injected.includes(name);
      // A flattened object has no name of its own, so any plain name may be meant for it.
      if (isKnown || (isFlattened && !name.includes('.'))) continue;
      const meant = nearest(name, names);
      problems.push(
        warning(
          tag.place,
          `@param ${name} names no parameter. ${meant ? `Did you mean ${meant}?` : 'Rename or remove it.'}`,
        ),
      );
    } else if (tag.name !== 'default') {
      subject = undefined;
    }
  }
  return object;
}

/** The type with the field at a path changed; undefined if there is none. A path into an array applies to its items. */
function changeAt(type: TypeModel, path: readonly string[], how: Change): TypeModel | undefined {
  const [name, ...rest] = path;
  if (name === undefined) return how(type);
  const inner = opened(core(type));
  if (inner.kind === 'array') {
    const item = changeAt(inner.item, path, how);
    return item && mapCore(type, () => ({ ...inner, item }));
  }
  if (inner.kind !== 'object') return undefined;
  const target = inner.fields.find((field) => field.name === name);
  const changed = target && changeAt(target.type, rest, how);
  if (!changed) return undefined;
  const fields = inner.fields.map((field) => (field === target ? { ...field, type: changed } : field));
  return mapCore(type, () => ({ ...inner, fields }));
}
