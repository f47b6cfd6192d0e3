import { MAX_INLINED_SIZE } from '../../arguments/shapes/share-repeats.js';
import { innerTypes, type TypeModel } from '../model.js';

/** About what a type's own keywords add to a schema: `{"type":"string"},`. */
const KEYWORDS_SIZE = 20;

/** Whether the schema of a type is likely to pass the size at which its repeated parts move to `$defs`. */
export function isLarge(root: TypeModel): boolean {
  const entered = new Set<object>();
  let size = 0;
  const count = (type: TypeModel): void => {
    if (size > MAX_INLINED_SIZE) return;
    size += KEYWORDS_SIZE + (type.description?.length ?? 0);
    if (type.kind === 'enum') size += JSON.stringify(type.values).length;
    if (type.kind === 'recursive') {
      if (entered.has(type.definition)) return;
      entered.add(type.definition);
    }
    for (const field of type.kind === 'object' ? type.fields : []) {
      size += field.name.length;
      count(field.type);
    }
    for (const inner of innerTypes(type)) count(inner);
  };
  count(root);
  return size > MAX_INLINED_SIZE;
}
