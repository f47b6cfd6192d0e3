import * as ast from 'typescript/ast';
import type { Checker } from 'typescript/sync';
import { declarationOf } from './lookups.js';

/**
 * A type as its author wrote it. The checker forgets that `Sku` stood for `string`, and sorts a union's members, so
 * the docs and limits on an alias and the order of members can be found in the syntax only.
 */
export interface Written {
  readonly node: ast.Node;
  /** What the type parameters in scope stand for. */
  readonly bindings: Bindings;
}

/** Type arguments by the declaration of their parameter. */
export type Bindings = ReadonlyMap<ast.Node, Written>;

/** Where a written type leads. */
export interface Followed {
  /** The syntax that is left when names and parentheses are seen through. */
  readonly end?: Written;
  /** The aliases on the way and the interface, class or enum at its end, outermost first. */
  readonly declarations: readonly ast.Node[];
  /** The type arguments in force for the members of the type. */
  readonly bindings: Bindings;
}

const none: Bindings = new Map();

/** Generic types of the standard library that keep the values of their first argument. */
const transparent = new Set('Readonly Partial Required NonNullable Pick Omit Promise PromiseLike Awaited'.split(' '));
const containers = new Set(['Array', 'ReadonlyArray', 'Record', 'Date', 'URL']);

/** The written type of a declaration, if it has an annotation. */
export function annotationOf(declaration: ast.Node | undefined, bindings = none): Written | undefined {
  const node = (declaration as { type?: ast.Node } | undefined)?.type;
  return node && { node, bindings };
}

/** Follows a written type through its names. */
export function follow(checker: Checker, written: Written | undefined): Followed {
  const declarations: ast.Node[] = [];
  let current = written;
  // The compiler reports an alias that refers to itself. Here it only must not cause an endless loop.
  for (let steps = 0; current && steps < 64; steps++) {
    const { node, bindings } = current;
    const name = ast.isImportTypeNode(node) ? node.qualifier : (node as Partial<ast.TypeReferenceNode>).typeName;
    if (isWrapper(node)) {
      current = annotationOf(node, bindings);
    } else if (ast.isUnionTypeNode(node) && presentMembersOf(current).length === 1) {
      [current] = presentMembersOf(current);
    } else if (ast.isIndexedAccessTypeNode(node) && ast.isLiteralTypeNode(node.indexType)) {
      const { text } = node.indexType.literal as ast.StringLiteral;
      const property = checker.getTypeFromTypeNode(node.objectType).getProperty(text)?.declarations[0]?.resolve();
      if (property) declarations.push(property);
      current = annotationOf(property);
    } else if (!name || containers.has(name.getText())) {
      break;
    } else if (transparent.has(name.getText())) {
      [current] = partsOf(current);
    } else {
      const declaration = declarationOf(checker, name);
      if (!declaration) break;
      if (ast.isTypeParameterDeclaration(declaration)) {
        current = bindings.get(declaration);
        continue;
      }
      declarations.push(declaration);
      const inner = bind(checker, declaration, current, new Map());
      if (!ast.isTypeAliasDeclaration(declaration)) return { end: current, declarations, bindings: inner };
      current = annotationOf(declaration, inner);
    }
  }
  if (current && ast.isIntersectionTypeNode(current.node)) {
    const parts = partsOf(current).map((part) => follow(checker, part));
    return {
      end: current,
      declarations: [...declarations, ...parts.flatMap((part) => part.declarations)],
      bindings: new Map([current, ...parts].flatMap((part) => [...part.bindings])),
    };
  }
  return { end: current, declarations, bindings: current?.bindings ?? none };
}

/** The members of a union or intersection, the elements of a tuple, the item of an array, or a name's type arguments. */
export function partsOf(written: Written | undefined): Written[] {
  if (!written) return [];
  const { node, bindings } = written;
  const { types, elements, elementType, typeArguments } = node as Partial<
    ast.UnionTypeNode | ast.TupleTypeNode | ast.ArrayTypeNode
  > as { types?: ast.Node[]; elements?: ast.Node[]; elementType?: ast.Node; typeArguments?: ast.Node[] };
  return [...(types ?? elements ?? typeArguments ?? (elementType ? [elementType] : []))].map((part) => ({
    node: part,
    bindings,
  }));
}

/** The members of a union other than `null` and `undefined`. */
export function presentMembersOf(union: Written): Written[] {
  return partsOf(union).filter(({ node }) => !/^(null|undefined)$/.test(node.getText()));
}

/** The key and value of a `Record` or another mapped type, whose properties have no declarations of their own. */
export function entryOf(written: Written | undefined): { key?: Written; value?: Written } {
  if (written && ast.isMappedTypeNode(written.node)) return { value: annotationOf(written.node, written.bindings) };
  const isRecord = written && ast.isTypeReferenceNode(written.node) && written.node.typeName.getText() === 'Record';
  const [key, value] = isRecord ? partsOf(written) : [];
  return { key, value };
}

function isWrapper(node: ast.Node): boolean {
  return (
    ast.isParenthesizedTypeNode(node) ||
    ast.isNamedTupleMember(node) ||
    ast.isOptionalTypeNode(node) ||
    ast.isRestTypeNode(node) ||
    (ast.isTypeOperatorNode(node) && node.operator === ast.SyntaxKind.ReadonlyKeyword)
  );
}

/** Binds the type parameters of a declaration, and those of the types it extends. */
function bind(
  checker: Checker,
  declaration: ast.Node,
  use: Written,
  into: Map<ast.Node, Written>,
  depth = 0,
): Bindings {
  const { typeParameters, heritageClauses } = declaration as ast.InterfaceDeclaration;
  const values = partsOf(use);
  for (const [index, parameter] of [...(typeParameters ?? [])].entries()) {
    const value = values[index] ?? (parameter.defaultType && { node: parameter.defaultType, bindings: none });
    if (value) into.set(parameter, value);
  }
  for (const node of [...(heritageClauses ?? [])].flatMap((clause) => [...clause.types])) {
    const base = declarationOf(checker, ast.isTypeReferenceNode(node) ? node.typeName : node.expression);
    if (base && depth < 16) bind(checker, base, { node, bindings: new Map(into) }, into, depth + 1);
  }
  return into;
}
