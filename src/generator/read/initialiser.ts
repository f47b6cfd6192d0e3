import * as ast from 'typescript/ast';
import type { Checker } from 'typescript/sync';
import type { Initialiser, Literal } from '../model.js';

/** Reads a parameter's initialiser. Its value is known only if it is a literal or a constant: nothing is ever run. */
export function readInitialiser(checker: Checker, node: ast.Expression | undefined): Initialiser | undefined {
  return node && { value: literalOf(checker, node) };
}

/** An expression without the parentheses, `as` and `satisfies` around it. */
export function bare(node: ast.Expression): ast.Expression {
  const wraps = ast.isParenthesizedExpression(node) || ast.isAsExpression(node) || ast.isSatisfiesExpression(node);
  return wraps ? bare(node.expression) : node;
}

function literalOf(checker: Checker, expression: ast.Expression): Literal | undefined {
  const node = bare(expression);
  if (node.kind === ast.SyntaxKind.NullKeyword) return null;
  if (ast.isStringLiteralLikeNode(node)) return node.text;
  if (ast.isArrayLiteralExpression(node)) {
    const items = [...node.elements].map((item) => (ast.isSpreadElement(item) ? undefined : literalOf(checker, item)));
    return items.every((item) => item !== undefined) ? items : undefined;
  }
  if (ast.isObjectLiteralExpression(node)) {
    const entries: [string, Literal][] = [];
    for (const property of node.properties) {
      if (!ast.isPropertyAssignment(property) || ast.isComputedPropertyName(property.name)) return undefined;
      const value = literalOf(checker, property.initializer);
      if (value === undefined) return undefined;
      entries.push([property.name.text, value]);
    }
    return Object.fromEntries(entries);
  }
  const type = checker.getTypeAtLocation(node);
  if (!type.isLiteralType()) return undefined;
  // Schemas advertise a bigint as a string.
  if (typeof type.value === 'bigint') return String(type.value);
  return typeof type.value === 'number' && !Number.isFinite(type.value) ? undefined : type.value;
}
