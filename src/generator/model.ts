import type { Place, Problem } from './problem.js';

/** A value that can be written out as JSON. */
export type Literal = string | number | boolean | null | readonly Literal[] | { readonly [key: string]: Literal };

/** Limits under JSON Schema's names. */
export type Limits = Readonly<Record<string, string | number | boolean>>;

/** A type as read from the compiler, in the terms of the `shape` builders. */
export type TypeModel = Form & {
  readonly description?: string;
  readonly limits?: Limits;
  /** The declared type is narrower than its shape can say (an enum, a brand), so generated code must assert it. */
  readonly nominal?: boolean;
  /** What is wrong with the doc tags here. */
  readonly problems?: readonly Problem[];
  /** What a library declares here, and the model is not offered. */
  readonly omissions?: readonly Omission[];
};

/** An optional field, some members of a union, or an index signature, each with the type that a model can't send. */
export type Omission =
  | { readonly kind: 'field'; readonly name: string; readonly type: string }
  | { readonly kind: 'members'; readonly types: readonly string[] }
  | { readonly kind: 'keys'; readonly type: string };

/** What makes a library's decimal number from its text: an export of a module, or a member of one. */
export interface Maker {
  readonly specifier: string;
  readonly path: readonly string[];
  readonly isClass: boolean;
}

type Form =
  | { readonly kind: 'scalar'; readonly builder: string; readonly maker?: Maker }
  | { readonly kind: 'enum'; readonly values: readonly (string | number | boolean)[]; readonly legend?: string }
  | { readonly kind: 'array'; readonly item: TypeModel }
  | { readonly kind: 'tuple'; readonly items: readonly TypeModel[]; readonly rest?: TypeModel }
  | { readonly kind: 'record'; readonly value: TypeModel; readonly keys?: TypeModel }
  | { readonly kind: 'object'; readonly fields: readonly Field[]; readonly rest?: TypeModel; readonly name?: string }
  | { readonly kind: 'union'; readonly members: readonly TypeModel[]; readonly name?: string }
  | { readonly kind: 'nullable'; readonly inner: TypeModel }
  | { readonly kind: 'optional'; readonly inner: TypeModel; readonly initialiser?: Initialiser }
  | { readonly kind: 'recursive'; readonly definition: Definition }
  | {
      readonly kind: 'unsupported';
      readonly reason: string;
      readonly isAny?: boolean;
      readonly typeText?: string;
      /** A library chose this type, so the user can't change it. */
      readonly isLibrary?: boolean;
      /** The JSON that a model can send for it all the same. */
      readonly instead?: TypeModel;
    };

/** A parameter's initialiser, with its value where that is a literal. */
export interface Initialiser {
  readonly value?: Literal;
}

/** A property or a parameter. */
export interface Field {
  readonly name: string;
  readonly type: TypeModel;
  /** Where it is declared, unless that is in a library. */
  readonly place?: Place;
  /** A library declares it, and a value can do without it if it is optional. */
  readonly isLibrary?: boolean;
}

/** A type that contains itself. Its body is there once reading is done. */
export interface Definition {
  readonly name: string;
  body?: TypeModel;
}

/** What a tool passes for one parameter of its function. */
export type Argument =
  { readonly kind: 'field' | 'rest'; readonly name: string } | { readonly kind: 'flattened' | 'signal' | 'context' };

/** One function or method marked `@agentFunction`. */
export interface ToolModel {
  /** The name the model sees. */
  readonly name: string;
  /** The properties that lead to the function, from the module or from an instance. */
  readonly path: readonly string[];
  /** The name of its export in the generated file. */
  readonly exportName: string;
  readonly description: string;
  readonly groups: readonly string[];
  readonly idempotent: boolean;
  readonly readOnly: boolean;
  readonly parameters: TypeModel;
  readonly arguments: readonly Argument[];
  readonly returns?: TypeModel;
  readonly place: Place;
}

/** A declaration by its own name and by the name its module exports it under. */
export interface Exported {
  readonly name: string;
  readonly exportedAs: string;
}

/** Everything one source file gives. */
export interface ModuleModel {
  readonly tools: readonly ToolModel[];
  readonly classes: readonly (Exported & { readonly tools: readonly ToolModel[] })[];
  readonly outputs: readonly (Exported & { readonly type: TypeModel })[];
}

/** A type that has no shape. The reason continues a sentence about the parameter, and names the fix. */
export function unsupported(reason: string): TypeModel {
  return { kind: 'unsupported', reason };
}

/** The same type, allowed to be absent. */
export function optional(type: TypeModel, initialiser?: Initialiser): TypeModel {
  if (type.kind === 'optional') return initialiser ? { ...type, initialiser } : type;
  return { kind: 'optional', inner: type, initialiser };
}

/** The same type, not allowed to be absent. */
export function required(type: TypeModel): TypeModel {
  return type.kind === 'optional' ? type.inner : type;
}

/** The type without its optional and nullable wrappers. */
export function core(type: TypeModel): TypeModel {
  return type.kind === 'optional' || type.kind === 'nullable' ? core(type.inner) : type;
}

/** Changes the type inside its optional and nullable wrappers. */
export function mapCore(type: TypeModel, change: (core: TypeModel) => TypeModel): TypeModel {
  return type.kind === 'optional' || type.kind === 'nullable'
    ? { ...type, inner: mapCore(type.inner, change) }
    : change(type);
}

/** The type with a description. An empty one changes nothing. */
export function described(type: TypeModel, description: string | undefined): TypeModel {
  return description ? mapCore(type, (inner) => ({ ...inner, description })) : type;
}

/** The types directly inside a type, an object's fields aside. */
export function innerTypes(type: TypeModel): TypeModel[] {
  const present = (...types: (TypeModel | undefined)[]): TypeModel[] => types.filter((inner) => inner !== undefined);
  switch (type.kind) {
    case 'array':
      return [type.item];
    case 'tuple':
      return present(...type.items, type.rest);
    case 'record':
      return present(type.value, type.keys);
    case 'object':
      return present(type.rest);
    case 'union':
      return [...type.members];
    case 'nullable':
    case 'optional':
      return [type.inner];
    case 'recursive':
      return present(type.definition.body);
    default:
      return [];
  }
}

/** One stop of `walk`. */
export interface Visit {
  readonly type: TypeModel;
  /** The names of the fields that lead here. */
  readonly path: readonly string[];
  /** The place of the nearest field that has one. */
  readonly place?: Place;
}

/**
 * Visits a type and all that it contains. A shared or recursive part is entered once.
 * @param entersInstead Whether to go on into what can be sent for an unsupported part.
 */
export function* walk(
  type: TypeModel,
  from: Omit<Visit, 'type'> = { path: [] },
  seen = new Set(),
  entersInstead = false,
): Generator<Visit> {
  yield { ...from, type };
  const identity = type.kind === 'object' ? type.fields : type.kind === 'recursive' ? type.definition : type;
  if (seen.has(identity)) return;
  seen.add(identity);
  for (const field of type.kind === 'object' ? type.fields : []) {
    yield* walk(
      field.type,
      { path: [...from.path, field.name], place: field.place ?? from.place },
      seen,
      entersInstead,
    );
  }
  const instead = entersInstead && type.kind === 'unsupported' && type.instead;
  for (const inner of instead ? [instead] : innerTypes(type)) yield* walk(inner, from, seen, entersInstead);
}
