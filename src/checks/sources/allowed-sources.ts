import type { ValueSource } from '../../diagnostics/record/types.js';
import { isTool } from '../../tools/spec.js';
import { matcherOf, type ToolReference } from '../../tools/tool-reference.js';
import { checkKeys } from '../../values/check-options.js';
import { anyOf } from '../requirement.js';
import type { Trail } from '../trail/trail.js';
import type { SourceFilter } from './source-index.js';

/** Which parts of one tool's successful results count as a source. */
export interface ToolSource {
  /** The tool, the function that it was generated from, or its name. */
  readonly tool: ToolReference;
  /** Only fields of this name count, at any depth. By default, any field does. */
  readonly field?: string;
  /** If true, the value may be inside longer text. By default it must be a whole field. */
  readonly freeText?: boolean;
}

/** A kind of source, such as `'user'`, or a tool. For a bare tool, any whole field of its successful results counts. */
export type AllowedSource = ValueSource['kind'] | ToolReference | ToolSource;

const KINDS: Readonly<Record<ValueSource['kind'], string>> = {
  user: 'the user',
  instructions: 'the instructions',
  context: "the application's own data",
  result: "a tool's result",
  messages: "a tool's earlier result",
};

/** The `from` of `requireSource`. */
export class AllowedSources {
  readonly #kinds: ValueSource['kind'][] = [];
  readonly #tools: ToolSource[] = [];
  readonly #filters = new WeakMap<Trail, SourceFilter>();

  /** @throws TypeError if the list is empty, or an item is not a source. */
  constructor(sources: readonly (AllowedSource | undefined)[]) {
    for (const source of sources.length > 0 ? sources : [undefined]) {
      const place = typeof source === 'object' && !isTool(source) ? source : { tool: source };
      if (!place?.tool) {
        const kinds = Object.keys(KINDS).map((kind) => `'${kind}'`);
        throw new TypeError(
          `requireSource: from takes ${kinds.join(', ')}, a tool or { tool }, but it is empty or has an undefined item. Check the tools that you passed.`,
        );
      }
      checkKeys("A source in requireSource's from", place as ToolSource, { tool: 1, field: 1, freeText: 1 }, 'strict');
      matcherOf(place.tool as ToolReference);
      if (typeof source === 'string' && Object.hasOwn(KINDS, source)) this.#kinds.push(source as ValueSource['kind']);
      else this.#tools.push(place as ToolSource);
    }
  }

  /** Tells the allowed sources from the others, in one conversation. */
  on(trail: Trail): SourceFilter {
    const filter = this.#filters.get(trail) ?? { accepts: this.#acceptsOn(trail) };
    this.#filters.set(trail, filter);
    return filter;
  }

  #acceptsOn(trail: Trail): SourceFilter['accepts'] {
    const tools = this.#tools.map((place) => ({ ...place, matches: anyOf([place.tool], trail).matches }));
    return ({ kind, whole, path, call }) =>
      this.#kinds.includes(kind) ||
      (kind === 'result' &&
        call?.outcome === 'succeeded' &&
        tools.some(
          ({ matches, field, freeText }) =>
            (whole || freeText) && (field === undefined || path?.field === field) && matches(call.placed?.call ?? call),
        ));
  }

  /** In words for the model. */
  describe(trail: Trail): string {
    const tools = this.#tools.map(({ tool, field, freeText }) => {
      const place =
        field === undefined ? (freeText ? 'a result' : 'a field in a result') : `the field "${field}" in a result`;
      return `${place} of ${anyOf([tool], trail).name}`;
    });
    return [...this.#kinds.map((kind) => KINDS[kind]), ...tools].join(' or ');
  }
}
