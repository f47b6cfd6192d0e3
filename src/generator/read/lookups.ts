// Each question to the checker is a round trip to the compiler's process, and those are most of a run's time.
// The ones that come up again and again are asked here: in batches, and once.
import * as ast from 'typescript/ast';
import { type Checker, SymbolFlags, type Type, type Symbol as TypeSymbol } from 'typescript/sync';
import { isInPackage } from '../project/file-tree.js';

interface Answers {
  readonly symbols: Map<ast.Node, TypeSymbol | undefined>;
  readonly declarations: Map<TypeSymbol, ast.Node | undefined>;
  readonly types: Map<TypeSymbol, Type>;
}

/** Answers are cached for each checker, because nodes and symbols outlive an edit that makes their answers stale. */
const answers = new WeakMap<Checker, Answers>();
const members = new WeakMap<Type, Map<string, boolean>>();

function remembered<Key, Value>(
  store: { has(key: Key): boolean; get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  find: () => Value,
): Value {
  if (!store.has(key)) store.set(key, find());
  return store.get(key) as Value;
}

function answersOf(checker: Checker): Answers {
  return remembered(answers, checker, () => ({ symbols: new Map(), declarations: new Map(), types: new Map() }));
}

/** Whether a type has a property of this name. */
export function hasProperty(type: Type, name: string): boolean {
  return remembered(
    remembered(members, type, () => new Map()),
    name,
    () => type.getProperty(name) !== undefined,
  );
}

/** The types of some properties or parameters. */
export function typesOf(checker: Checker, symbols: readonly TypeSymbol[]): Type[] {
  const { types } = answersOf(checker);
  const missing = symbols.filter((symbol) => !types.has(symbol));
  const found = missing.length > 0 ? checker.getTypeOfSymbol(missing) : [];
  for (const [index, symbol] of missing.entries()) types.set(symbol, found[index] as Type);
  return symbols.map((symbol) => types.get(symbol) as Type);
}

/** The declaration that the name of a type refers to, through imports. */
export function declarationOf(checker: Checker, name: ast.Node): ast.Node | undefined {
  const { symbols, declarations } = answersOf(checker);
  if (!symbols.has(name)) {
    const file = name.getSourceFile();
    const neighbours = isInPackage(file.fileName) || file.isDeclarationFile ? [] : typeNamesIn(file, []);
    const names = [name, ...neighbours.filter((other) => !symbols.has(other))];
    const found = checker.getSymbolAtLocation(names);
    for (const [index, node] of names.entries()) symbols.set(node, found[index]);
  }
  const local = symbols.get(name);
  if (!local) return undefined;
  return remembered(declarations, local, () => {
    const handles = (local.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(local) : local).declarations;
    // A name can be a value and a type at once, as in `const User = z.object(…); type User = z.infer<typeof User>`.
    return (handles.find(({ kind }) => kind !== ast.SyntaxKind.VariableDeclaration) ?? handles[0])?.resolve();
  });
}

function typeNamesIn(node: ast.Node, names: ast.Node[]): ast.Node[] {
  if (ast.isTypeReferenceNode(node)) names.push(node.typeName);
  if (!ast.isBlock(node)) node.forEachChild((child) => void typeNamesIn(child, names));
  return names;
}
