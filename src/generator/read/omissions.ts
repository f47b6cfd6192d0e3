import { type Omission, type TypeModel, walk } from '../model.js';
import { type Place, type Problem, warning } from '../problem.js';

/** How a message names a part of the tool or output `owner`. */
export function subjectOf(path: readonly string[], owner: string): string {
  const shown = path.length > 6 ? [...path.slice(0, 4), '…', path.at(-1)] : path;
  return path.length > 0 ? `\`${shown.join('.')}\` of \`${owner}\`` : `\`${owner}\``;
}

/** A warning for each part of a library's type that the model is not offered. A part that recurs is reported once. */
export function omissionNotices(root: TypeModel, owner: string, ownerPlace: Place): Problem[] {
  const found = new Map<string, { omission: Omission; path: readonly string[]; place: Place; seen: Set<Omission> }>();
  for (const { type, path, place = ownerPlace } of walk(root)) {
    for (const omission of type.omissions ?? []) {
      const key = JSON.stringify(omission);
      const known = found.get(key);
      const seen = (known?.seen ?? new Set<Omission>()).add(omission);
      if (!known || path.length < known.path.length) found.set(key, { omission, path, place, seen });
    }
  }
  return [...found.values()].map(({ omission, path, place, seen }) => {
    const subject = subjectOf(omission.kind === 'field' ? [...path, omission.name] : path, owner);
    const others = seen.size > 1 ? ' The same goes for other places in this type.' : '';
    return warning(place, `${subject} ${sentenceOf(omission)}${others}`);
  });
}

function sentenceOf(omission: Omission): string {
  if (omission.kind === 'field') return `is left out: it is optional, and a model can't send \`${omission.type}\`.`;
  if (omission.kind === 'keys') return `takes its declared keys only: a model can't send \`${omission.type}\`.`;
  const shown = omission.types.slice(0, 3).map((type) => `\`${type}\``);
  const more = omission.types.length > 3 ? ` and ${omission.types.length - 3} more` : '';
  return `takes its JSON forms only. Left out, since a model can't send them: ${shown.join(', ')}${more}.`;
}
