import type * as ast from 'typescript/ast';
import { type Checker, type Signature, SymbolFlags, type Type, type Symbol as TypeSymbol } from 'typescript/sync';
import { Decimal } from '../../values/decimal.js';
import type { Maker, TypeModel } from '../model.js';
import { isInPackage } from '../project/file-tree.js';
import { hasProperty } from './lookups.js';
import { isInLibrary } from './ownership.js';
import { scalar } from './scalar-types.js';

const decimalName = /Decimal|^Big(Number)?$/;
const factories = ['from', 'fromString'];

/** A value that generated code could import, and its type. */
interface Importable extends Pick<Maker, 'specifier' | 'path'> {
  readonly type: Type;
}

/** Finds how to make the decimal numbers of libraries, among the modules that one source file imports. */
export class LibraryDecimals {
  readonly #checker: Checker;
  readonly #file: ast.SourceFile;
  readonly #found = new Map<Type, TypeModel | undefined>();

  constructor(checker: Checker, file: ast.SourceFile) {
    this.#checker = checker;
    this.#file = file;
  }

  /** The model of a type with methods, if it is a library's decimal number and there is a way to make one. */
  read(type: Type): TypeModel | undefined {
    if (!this.#found.has(type)) this.#found.set(type, this.#find(type));
    return this.#found.get(type);
  }

  #find(type: Type): TypeModel | undefined {
    const symbol = type.getAliasSymbol() ?? type.getSymbol();
    const declaration = symbol && decimalName.test(symbol.name) ? symbol.declarations[0]?.resolve() : undefined;
    if (!symbol || !declaration || !isInLibrary(declaration)) return undefined;
    const members = type.getProperties().map(({ name }) => name);
    // An interface for any copy of decimal.js, such as Prisma's `DecimalJsLike`, is met by ours.
    const fitsOurs = ['d', 'e', 's'].every((name) => members.includes(name)) && !(symbol.flags & SymbolFlags.Class);
    if (fitsOurs && members.every((name) => name in new Decimal(0))) return scalar('decimal');
    if (!members.includes('toString')) return undefined;

    for (const specifier of importsOf(this.#checker, this.#file)) {
      for (const holder of this.#holdersIn(specifier, symbol.name)) {
        const maker = this.#makerOf(holder, type);
        if (maker) return { kind: 'scalar', builder: 'decimal', maker };
      }
    }
    return undefined;
  }

  /** The exports of a module that have the type's name, and such members of exports, as in `Stripe.Decimal`. */
  *#holdersIn(specifier: ast.StringLiteral, name: string): Generator<Importable> {
    const module = this.#checker.getSymbolAtLocation(specifier);
    if (!module) return;
    const importable = (symbol: TypeSymbol, ...path: string[]): Importable => {
      return { specifier: specifier.text, path, type: this.#checker.getTypeOfSymbol(symbol) };
    };
    // Node gives all of a CommonJS module as its default export, and may not find the names in it.
    const whole = module.getExports().get('export=' as ast.__String);
    const values = whole ? [] : this.#checker.getTypeOfSymbol(module).getProperties();
    const byName = (wanted: string): TypeSymbol[] => values.filter((value) => value.name === wanted);
    const main = [...(whole ? [whole] : byName('default'))].map((symbol) => importable(symbol, 'default'));
    const members = (owner: Importable): Importable[] =>
      hasProperty(owner.type, name)
        ? [importable(owner.type.getProperty(name) as TypeSymbol, ...owner.path, name)]
        : [];

    yield* byName(name).map((symbol) => importable(symbol, name));
    yield* main;
    yield* main.flatMap(members);
    for (const value of values) yield* members(importable(value, value.name));
  }

  #makerOf({ specifier, path, type: holder }: Importable, type: Type): Maker | undefined {
    const checker = this.#checker;
    const makes = (signature: Signature): boolean => {
      const [text, ...others] = signature.getParameters();
      const isOptional = ({ valueDeclaration }: TypeSymbol): boolean =>
        checker.isOptionalParameter(valueDeclaration?.resolve() as ast.ParameterDeclaration);
      return (
        text !== undefined &&
        signature.getReturnType() === type &&
        checker.isTypeAssignableTo(checker.getStringType(), checker.getTypeOfSymbol(text)) &&
        others.every(isOptional)
      );
    };
    for (const name of factories) {
      const factory = holder.getProperty(name);
      if (factory && checker.getTypeOfSymbol(factory).getCallSignatures().some(makes)) {
        return { specifier, path: [...path, name], isClass: false };
      }
    }
    const isPublic = ({ declaration }: Signature): boolean => !declaration?.resolve()?.getModifiers()?.length;
    const isClass = holder.getConstructSignatures().some((signature) => makes(signature) && isPublic(signature));
    return isClass ? { specifier, path, isClass } : undefined;
  }
}

/** The packages that a file imports, also by way of the user's other files, and the compiled modules that it names. */
function* importsOf(checker: Checker, file: ast.SourceFile): Generator<ast.StringLiteral> {
  const files = new Set([file]);
  const packages = new Set<string>();
  // A Set's iterator also visits what is added on the way.
  for (const each of files) {
    for (const specifier of each.imports as readonly ast.StringLiteral[]) {
      const target = checker.getSymbolAtLocation(specifier)?.declarations[0]?.resolve()?.getSourceFile();
      if (!target || packages.has(specifier.text)) continue;
      const isPackage = isInPackage(target.fileName) && !specifier.text.startsWith('.');
      if (isPackage) packages.add(specifier.text);
      // The generated file lies beside `file`, so a path in another file would lead elsewhere.
      if (isPackage || (each === file && isInLibrary(target))) yield specifier;
      if (!isInPackage(target.fileName)) files.add(target);
    }
  }
}
