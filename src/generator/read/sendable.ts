import { core, type Definition, type Field, type Omission, type TypeModel, walk } from '../model.js';

type Unsupported = TypeModel & { readonly kind: 'unsupported' };
type OfKind<Kind> = TypeModel & { readonly kind: Kind };

/** Replaces a left-out key in an object with an index signature, where that signature would otherwise accept the key. */
const NEVER_SENT: TypeModel = {
  kind: 'optional',
  inner: { kind: 'scalar', builder: 'null', description: 'Leave this out.' },
  initialiser: {},
};

/**
 * Reduces the types of libraries to what a model can send. Return types are not reduced.
 * A part with no JSON form is kept if the user wrote it or if it is required. It is later reported as an error.
 */
export class Sendable {
  readonly #definitions = new Map<Definition, Definition>();
  readonly #objects = new Map<readonly Field[], { fields: Field[]; omissions: Omission[] }>();
  /** For each recursive type, what keeps every value of it from being sent. */
  readonly #recursiveObstacles = new Map<Definition, Unsupported | undefined>();
  #obstacles = new Map<object, Unsupported | undefined>();

  /** The type as a model may send it. One that is all JSON is returned as it is. */
  of(type: TypeModel): TypeModel {
    const parts = [...walk(type, { path: [] }, new Set(), true)].map((visit) => visit.type);
    if (!parts.some(({ kind }) => kind === 'unsupported')) return type;
    this.#settle(new Set(parts.flatMap((part) => (part.kind === 'recursive' ? [part.definition] : []))));
    return this.#rewrite(type);
  }

  /** An obstacle in one recursive type can be one for another, so they are looked at until nothing changes. */
  #settle(definitions: ReadonlySet<Definition>): void {
    for (let hasChanged = true; hasChanged; ) {
      hasChanged = false;
      this.#obstacles = new Map();
      for (const definition of definitions) {
        if (this.#recursiveObstacles.get(definition) || !definition.body) continue;
        const obstacle = this.#obstacle(definition.body);
        this.#recursiveObstacles.set(definition, obstacle);
        hasChanged ||= obstacle !== undefined;
      }
    }
  }

  /** The part of a library's type that has no JSON form, and that no useful value of this type can do without. */
  #obstacle(type: TypeModel): Unsupported | undefined {
    const identity = type.kind === 'object' ? type.fields : type;
    if (!this.#obstacles.has(identity)) this.#obstacles.set(identity, this.#findObstacle(type));
    return this.#obstacles.get(identity);
  }

  #findObstacle(type: TypeModel): Unsupported | undefined {
    const among = (types: readonly TypeModel[]): (Unsupported | undefined)[] =>
      types.map((each) => this.#obstacle(each));
    switch (type.kind) {
      case 'unsupported':
        return type.instead ? this.#obstacle(type.instead) : type.isLibrary ? type : undefined;
      case 'array':
        return this.#obstacle(type.item);
      case 'tuple':
        return among([...type.items, ...(type.rest ? [type.rest] : [])]).find(Boolean);
      case 'record':
        return among([type.value, ...(type.keys ? [type.keys] : [])]).find(Boolean);
      case 'object':
        return among(type.fields.filter((field) => !mayGo(field)).map((field) => field.type)).find(Boolean);
      case 'union':
        return among(type.members).reduce((first, next) => next && first);
      case 'nullable':
      case 'optional':
        return this.#obstacle(type.inner);
      case 'recursive':
        return this.#recursiveObstacles.get(type.definition);
      default:
        return undefined;
    }
  }

  #rewrite(type: TypeModel): TypeModel {
    const inner = (part: TypeModel | undefined): TypeModel | undefined => part && this.#rewrite(part);
    switch (type.kind) {
      case 'unsupported': {
        if (!type.instead) return type;
        return standingFor(type, this.#rewrite(type.instead));
      }
      case 'array':
        return { ...type, item: this.#rewrite(type.item) };
      case 'tuple':
        return { ...type, items: type.items.map((item) => this.#rewrite(item)), rest: inner(type.rest) };
      case 'record':
        return { ...type, value: this.#rewrite(type.value), keys: inner(type.keys) };
      case 'object':
        return this.#object(type);
      case 'union':
        return this.#union(type);
      case 'nullable':
      case 'optional':
        return { ...type, inner: this.#rewrite(type.inner) };
      case 'recursive':
        return { ...type, definition: this.#definition(type.definition) };
      default:
        return type;
    }
  }

  #definition(given: Definition): Definition {
    let definition = this.#definitions.get(given);
    if (!definition) {
      definition = { name: given.name };
      this.#definitions.set(given, definition);
      definition.body = given.body && this.#rewrite(given.body);
    }
    return definition;
  }

  #object(type: OfKind<'object'>): TypeModel {
    const inRest = type.rest && this.#obstacle(type.rest);
    const rest = inRest ? undefined : type.rest && this.#rewrite(type.rest);
    let kept = this.#objects.get(type.fields);
    if (!kept) {
      kept = { fields: [], omissions: inRest ? [{ kind: 'keys', type: textOf(inRest) }] : [] };
      this.#objects.set(type.fields, kept);
      for (const field of type.fields) {
        const obstacle = mayGo(field) && this.#obstacle(field.type);
        if (obstacle) kept.omissions.push({ kind: 'field', name: field.name, type: textOf(obstacle) });
        if (!obstacle || rest) kept.fields.push({ ...field, type: obstacle ? NEVER_SENT : this.#rewrite(field.type) });
      }
    }
    return { ...type, ...kept, rest };
  }

  #union(type: OfKind<'union'>): TypeModel {
    const obstacles = type.members.map((member) => this.#obstacle(member));
    if (obstacles.every(Boolean)) return { ...type, members: type.members.map((member) => this.#rewrite(member)) };
    const kept = type.members.filter((_, index) => !obstacles[index]).map((member) => this.#rewrite(member));
    const members = [...new Map(kept.map((member) => [spellingOf(member) ?? member, member])).values()];
    const types = [...new Set(obstacles.flatMap((obstacle) => (obstacle ? [textOf(obstacle)] : [])))];
    const omissions: Omission[] = types.length > 0 ? [{ kind: 'members', types }] : [];
    const [only, ...others] = members;
    if (!only || others.length > 0 || type.limits || only !== core(only)) return { ...type, members, omissions };
    return standingFor({ ...type, omissions }, only);
  }
}

/** A type that takes the place of another, keeping that one's description and limits. */
function standingFor(outer: TypeModel, type: TypeModel): TypeModel {
  return {
    ...type,
    description: outer.description ?? type.description,
    limits: outer.limits ? { ...type.limits, ...outer.limits } : type.limits,
    nominal: outer.nominal || type.nominal,
    problems: [...(outer.problems ?? []), ...(type.problems ?? [])],
    omissions: [...(outer.omissions ?? []), ...(type.omissions ?? [])],
  };
}

function textOf({ typeText = 'its type' }: Unsupported): string {
  return typeText;
}

function mayGo({ type, isLibrary }: Field): boolean {
  return type.kind === 'optional' && isLibrary === true;
}

/** The same text for members that have come to read alike, as `Decimal` and `DecimalJsLike` do. */
function spellingOf(type: TypeModel): string | undefined {
  if (type.limits || type.problems?.length || type.nominal) return undefined;
  if (type.kind === 'scalar') return type.maker ? undefined : type.builder;
  const item = type.kind === 'array' ? spellingOf(type.item) : undefined;
  return item && `${item}[]`;
}
