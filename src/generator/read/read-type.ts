import * as ast from 'typescript/ast';
import {
  type Checker,
  CheckFlags,
  ElementFlags,
  type IndexInfo,
  SymbolFlags,
  type TupleTypeReference,
  type Type,
  TypeFlags,
  type TypeReference,
  type Symbol as TypeSymbol,
} from 'typescript/sync';
import {
  core,
  type Definition,
  type Field,
  mapCore,
  optional,
  required,
  type TypeModel,
  unsupported,
} from '../model.js';
import { placeOf } from '../problem.js';
import { isInPackage } from '../project/file-tree.js';
import { withSchemaCalls } from '../schema-calls.js';
import { LibraryDecimals } from './library-decimals.js';
import { documented } from './limits.js';
import { typesOf } from './lookups.js';
import { isInLibrary, isLibraryChoice } from './ownership.js';
import { readUnion } from './read-union.js';
import { isBuiltIn, knownClassOf, primitiveOf, replacementFor, scalar, widthOf } from './scalar-types.js';
import { Sendable } from './sendable.js';
import { annotationOf, entryOf, type Followed, follow, partsOf, type Written } from './written-type.js';

const MAX_DEPTH = 100;
const PRIVATE = "is private, so a model can't send it. Use an interface with the data instead of the class.";
const ABSENT = TypeFlags.Undefined | TypeFlags.Void;

/** Turns the compiler's types into models. One reader serves one source file, so that no file depends on another's. */
export class TypeReader {
  readonly checker: Checker;
  readonly #finished = new Map<string, TypeModel>();
  readonly #open = new Map<string, { readonly name: string; definition?: Definition }>();
  readonly #sendable = new Sendable();
  readonly #decimals: LibraryDecimals;
  #isRunaway = false;
  /** Whether a library chose the type that is being read. */
  #isLibrary = false;

  constructor(checker: Checker, file: ast.SourceFile) {
    this.checker = checker;
    this.#decimals = new LibraryDecimals(checker, file);
  }

  /** The model of a type that a model is to send, without the parts of libraries' types that it can't. */
  readInput(type: Type, written?: Written): TypeModel {
    return this.#sendable.of(this.read(type, written));
  }

  /** The model of a type. What can't be expressed becomes an `unsupported` part; nothing throws. */
  read(type: Type, written?: Written): TypeModel {
    return this.readWithout(() => false, type, written);
  }

  /** The model of a type without some members of its union. */
  readWithout(isLeftOut: (member: Type) => boolean, type: Type, written?: Written): TypeModel {
    const followed = follow(this.checker, written);
    return this.#chosenBy(isLibraryChoice(followed), () => this.#members(isLeftOut, type, followed));
  }

  /** Reads a type that a library chose, or the user. Where that is unknown, it is whoever chose the type around it. */
  #chosenBy(isLibrary: boolean | undefined, read: () => TypeModel): TypeModel {
    const outer = this.#isLibrary;
    const inner = isLibrary ?? outer;
    this.#isLibrary = inner;
    const model = read();
    this.#isLibrary = outer;
    if (core(model).kind !== 'unsupported') return model;
    return mapCore(model, (part) => ({ isLibrary: inner, ...part }));
  }

  #members(isLeftOut: (member: Type) => boolean, type: Type, followed: Followed): TypeModel {
    const all = (type.isUnionType() ? type.getTypes() : [type]).filter((member) => !isLeftOut(member));
    const present = all.filter(({ flags }) => !(flags & (ABSENT | TypeFlags.Null)));
    const allowsNull = all.some(({ flags }) => flags & TypeFlags.Null);
    const [only] = present;
    const readMembers = (): TypeModel => readUnion(this.checker, present, followed.end, (t, w) => this.read(t, w));

    let model: TypeModel;
    if (!only) {
      model = allowsNull ? scalar('null') : unsupported("can only be undefined, which a model can't send. Remove it.");
    } else if (present.length > 1) {
      const key = present.map(({ id }) => id).join('|');
      const name = nameOf(type, followed);
      model = this.#guarded(key, name, followed, readMembers);
      // The name of an operator, such as Prisma's `XOR<A, B>`, would not tell which type is meant.
      const isGeneric = followed.declarations.find(ast.isTypeAliasDeclaration)?.typeParameters !== undefined;
      if (model.kind === 'union' && !isGeneric) model = { ...model, name };
    } else if (only.isLiteralType() || (followed.end && ast.isUnionTypeNode(followed.end.node))) {
      model = readMembers();
    } else {
      model = this.#single(only, followed);
    }
    if (only && allowsNull) model = { kind: 'nullable', inner: model };
    const inner = core(model);
    const sent = inner.kind === 'unsupported' && !inner.isAny ? inner.instead : inner;
    const hasOwnBuilder = sent?.kind === 'scalar' && !/^(string|number|bigint|boolean)$/.test(sent.builder);
    model = followed.declarations.filter((node) => !(hasOwnBuilder && isBuiltIn(node))).reduceRight(documented, model);
    return all.some(({ flags }) => flags & ABSENT) ? optional(model) : model;
  }

  #single(type: Type, followed: Followed): TypeModel {
    const primitive = primitiveOf(type);
    if (primitive) return primitive;
    if (type.isErrorType()) {
      return this.#refuse(type, "can't be resolved. Check its import, and that its package and types are installed.");
    }
    if (type.flags & TypeFlags.Any) {
      return {
        kind: 'unsupported',
        isAny: true,
        reason: 'is `any`. Declare its type, or `unknown` for any JSON value.',
        instead: this.#isLibrary ? scalar('unknown') : undefined,
      };
    }
    if (type.flags & TypeFlags.NonPrimitive) return { kind: 'record', value: scalar('unknown') };
    if (type.isTypeParameter()) {
      const constraint = type.getConstraint();
      return constraint ? this.read(constraint) : this.#refuse(type, 'is a type parameter. Use a concrete type.');
    }
    if (type.isIntersectionType()) return this.#intersection(type, type.getTypes(), followed);
    if (!type.isObjectType()) return this.#refuse(type, 'has no JSON form. Use a concrete type that JSON can carry.');
    return knownClassOf(type) ?? this.#structured(type, followed);
  }

  #structured(type: Type, followed: Followed): TypeModel {
    return this.#guarded(String(type.id), nameOf(type, followed), followed, () => {
      if (type.isTupleType()) return this.#tuple(type, partsOf(followed.end));
      if (!this.#isArray(type)) return this.#object(type, followed);
      const [item] = this.checker.getTypeArguments(type);
      // The type of `[]`.
      if (!item || item.flags & TypeFlags.Never) return { kind: 'tuple', items: [] };
      const written = followed.declarations.some(ast.isInterfaceDeclaration) ? undefined : partsOf(followed.end)[0];
      return { kind: 'array', item: this.read(item, written) };
    });
  }

  #isArray(type: Type): type is TypeReference {
    return type.isTypeReference() && /^(Readonly)?Array$/.test(type.getSymbol()?.name ?? '');
  }

  /** A primitive, date or list with markers or a brand on it; or else the sum of object types. */
  #intersection(type: Type, parts: readonly Type[], followed: Followed): TypeModel {
    const base = parts.find(
      (part) => !part.isObjectType() || part.isTupleType() || this.#isArray(part) || knownClassOf(part),
    );
    if (!base || base.flags & TypeFlags.NonPrimitive) return this.#structured(type, followed);
    const others = parts.filter((part) => part !== base);
    if (others.some((part) => !part.isObjectType() || part.isTupleType() || this.#isArray(part))) {
      return this.#refuse(
        type,
        "is an intersection that JSON Schema can't express. Use one of its parts, with limit tags.",
      );
    }
    const widths = others.map(widthOf).filter((width) => width !== undefined);
    if (widths.length > 1)
      return this.#refuse(type, 'combines several number types, such as Int32 and Int64. Keep one.');
    const written = partsOf(followed.end).find(({ node }) => ast.isArrayTypeNode(node));
    const model = widths[0] ? scalar(widths[0]) : this.read(base, written);
    return { ...model, nominal: model.nominal || others.length > widths.length };
  }

  #tuple(type: TupleTypeReference, written: readonly Written[]): TypeModel {
    const { elementFlags, fixedLength } = type.getTarget();
    if (elementFlags.length > fixedLength + 1) {
      return this.#refuse(type, 'has elements after its rest element. Move the rest to the end, or use an object.');
    }
    const types = this.checker.getTypeArguments(type);
    const models = elementFlags.map((flags, index) => {
      const element = written.length === elementFlags.length ? written[index] : undefined;
      const isRest = flags & ElementFlags.Rest;
      const read = this.read(types[index] as Type, isRest ? partsOf(follow(this.checker, element).end)[0] : element);
      const model = element ? documented(read, element.node) : read;
      return flags & ElementFlags.Optional ? optional(model) : required(model);
    });
    return { kind: 'tuple', items: models.slice(0, fixedLength), rest: models[fixedLength] };
  }

  #object(type: Type, followed: Followed): TypeModel {
    const all = type.getProperties();
    const behaviour = all.filter(({ flags }) => flags & (SymbolFlags.Method | SymbolFlags.Accessor));
    if (behaviour.length > 0) {
      const instead = behaviour.every(isOptionalInLibrary)
        ? this.#data(type, all, followed)
        : (this.#listSubtype(type, followed) ?? this.#decimals.read(type));
      return this.#refuse(type, `has methods, so a model can't send it as JSON. ${replacementFor(type)}`, instead);
    }
    const mayBeFunction = all.length === 0 || (this.#isLibrary && all.every(isOptional));
    if (mayBeFunction && type.getCallSignatures().length + type.getConstructSignatures().length > 0) {
      return this.#refuse(
        type,
        "is a function, which a model can't send. Take a value instead, such as a string that names the action.",
      );
    }
    return this.#data(type, all, followed);
  }

  /** The list that an interface such as `JsonArray extends Array<Json>` is, if it adds nothing. */
  #listSubtype(type: Type, followed: Followed): TypeModel | undefined {
    const symbol = type.getSymbol();
    if (!symbol || symbol.flags & SymbolFlags.Class || !this.checker.isArrayLikeType(type)) return undefined;
    const [declaration, ...others] = symbol.declarations.map((handle) => handle.resolve());
    if (!declaration || others.length > 0 || !ast.isInterfaceDeclaration(declaration)) return undefined;
    const [base, ...otherBases] = [...(declaration.heritageClauses ?? [])].flatMap((clause) => [...clause.types]);
    const item = type.getIndexInfos()[0]?.valueType;
    if (!base || !item || otherBases.length + declaration.members.length > 0) return undefined;
    if (!this.#isArray(this.checker.getTypeAtLocation(base))) return undefined;
    return { kind: 'array', item: this.read(item, partsOf({ node: base, bindings: followed.bindings })[0]) };
  }

  #data(type: Type, all: readonly TypeSymbol[], followed: Followed): TypeModel {
    const properties = all.filter(({ escapedName }) => !String(escapedName).startsWith('__@'));
    const types = typesOf(this.checker, properties);
    const fields: Field[] = [];
    let nominal = properties.length < all.length;
    for (const [index, property] of properties.entries()) {
      const propertyType = types[index] as Type;
      const mayBeAbsent = isOptional(property);
      // `key?: never` and `key?: undefined` keep the members of a union apart; such a key is never sent.
      if (mayBeAbsent && propertyType.flags & (ABSENT | TypeFlags.Never)) continue;
      const field = this.#field(property, propertyType, followed);
      nominal ||= !mayBeAbsent && field.type.kind === 'optional';
      fields.push(mayBeAbsent ? { ...field, type: optional(field.type) } : field);
    }
    const [index, ...otherIndexes] = type
      .getIndexInfos()
      .filter(({ valueType }) => !(valueType.flags & TypeFlags.Never));
    if (otherIndexes.length > 0) return this.#refuse(type, 'has several index signatures. Keep one.');
    if (!index) return { kind: 'object', fields, nominal, name: nameOf(type, followed) };
    const { keys, value } = this.#index(index, followed);
    if (fields.length === 0) return { kind: 'record', value, keys, nominal: nominal || keys !== undefined };
    if (keys)
      return this.#refuse(type, 'has properties beside an index signature whose key is not `string`. Split it.');
    return { kind: 'object', fields, rest: value, nominal: true };
  }

  #field(property: TypeSymbol, type: Type, { bindings, end }: Followed): Field {
    const declarations = property.declarations.flatMap((handle) => handle.resolve() ?? []);
    const [declaration] = declarations;
    const isHidden = declaration && isPrivate(declaration);
    const isLibrary = declaration ? isInLibrary(declaration) : this.#isLibrary;
    const read = this.#chosenBy(isLibrary, () => {
      if (isHidden)
        return { ...unsupported(PRIVATE), typeText: (declaration.parent as ast.ClassDeclaration).name?.text };
      // The annotation of a method is that of its result.
      if (property.flags & SymbolFlags.Method) return this.read(type);
      return this.read(type, declaration ? annotationOf(declaration, bindings) : entryOf(end).value);
    });
    const isOwn = declaration && !isInPackage(declaration.getSourceFile().fileName);
    const place = declaration && !isLibrary ? placeOf(declaration) : undefined;
    const model = declarations.reduceRight(documented, read);
    const isRetyped = declaration && property.checkFlags & CheckFlags.Mapped && this.#misfits(model, type, declaration);
    const field = { name: property.name, place, isLibrary: isLibrary && !isHidden };
    if (isRetyped) return { ...field, type: this.#chosenBy(isLibrary, () => this.read(type)) };
    return { ...field, type: isOwn ? withSchemaCalls(model, declaration) : model };
  }

  /** Whether a mapped type kept a property's declaration but gave it a type that the limits there were not meant for. */
  #misfits(model: TypeModel, type: Type, declaration: ast.Node): boolean {
    if (!core(model).problems) return false;
    return !this.checker.isTypeAssignableTo(type.getNonNullableType(), this.checker.getTypeAtLocation(declaration));
  }

  #index({ keyType, valueType, declaration }: IndexInfo, followed: Followed): { keys?: TypeModel; value: TypeModel } {
    const signature = declaration?.resolve();
    const { bindings, end } = followed;
    const written = signature
      ? { key: annotationOf(signature.parameters[0], bindings), value: annotationOf(signature, bindings) }
      : entryOf(end);
    const keys = this.read(keyType, written.key);
    const isAnyText = keys.kind === 'scalar' && keys.builder === 'string' && !keys.limits && !keys.problems;
    const value = required(this.read(valueType, written.value));
    return {
      keys: isAnyText && !keys.nominal ? undefined : keys,
      value: signature ? documented(value, signature) : value,
    };
  }

  /** Reads a type that may contain itself, or be met again. */
  #guarded(key: string, name: string | undefined, followed: Followed, read: () => TypeModel): TypeModel {
    // Two uses of a generic type can differ in their aliases, and be one type to the checker.
    const isShared = followed.bindings.size === 0 && !entryOf(followed.end).key;
    const finished = isShared ? this.#finished.get(key) : undefined;
    if (finished) return finished;
    const open = this.#open.get(key);
    if (open) {
      open.definition ??= { name: open.name };
      return { kind: 'recursive', definition: open.definition };
    }
    // A generic type that wraps its own argument never repeats. Once seen, the rest of it is not explored.
    this.#isRunaway = this.#open.size >= MAX_DEPTH || (this.#isRunaway && this.#open.size > 0);
    if (this.#isRunaway)
      return unsupported('nests without end. Make the generic type refer to itself with the same type arguments.');

    const entry: { name: string; definition?: Definition } = { name: name ?? 'Item' };
    this.#open.set(key, entry);
    let model = read();
    this.#open.delete(key);
    if (entry.definition) {
      entry.definition.body = model;
      model = { kind: 'recursive', definition: entry.definition };
    }
    // Other kinds depend on how they were written: `Sku[]` and `string[]` are one type.
    const { kind } = core(model);
    if (isShared && (kind === 'object' || kind === 'recursive')) this.#finished.set(key, model);
    return model;
  }

  #refuse(type: Type, reason: string, instead?: TypeModel): TypeModel {
    const typeText = this.checker.typeToString(type);
    return { kind: 'unsupported', reason: `has the type \`${typeText}\`, which ${reason}`, typeText, instead };
  }
}

function isOptional({ flags }: TypeSymbol): boolean {
  return (flags & SymbolFlags.Optional) !== 0;
}

function isOptionalInLibrary(member: TypeSymbol): boolean {
  const declaration = isOptional(member) ? member.declarations[0]?.resolve() : undefined;
  return declaration !== undefined && isInLibrary(declaration);
}

/** Whether a class member can't be reached from outside. */
export function isPrivate(member: ast.Node): boolean {
  const { name } = member as ast.PropertyDeclaration;
  const hides = ({ kind }: ast.Node): boolean =>
    kind === ast.SyntaxKind.PrivateKeyword || kind === ast.SyntaxKind.ProtectedKeyword;
  return name?.kind === ast.SyntaxKind.PrivateIdentifier || (member.getModifiers() ?? []).some(hides);
}

function nameOf(type: Type, { declarations }: Followed): string | undefined {
  const written = declarations.find((node) => ast.isTypeAliasDeclaration(node) || ast.isInterfaceDeclaration(node));
  const name = written?.name.text ?? type.getAliasSymbol()?.name ?? type.getSymbol()?.name;
  return name === undefined || /^(__|(Readonly)?Array$)/.test(name) ? undefined : name;
}
