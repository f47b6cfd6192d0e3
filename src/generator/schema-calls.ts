import * as ast from 'typescript/ast';
import { core, described, type TypeModel } from './model.js';
import { placeOf, warning } from './problem.js';
import { withProblems } from './read/limits.js';

/** Calls of Zod and Valibot that check or change a value without showing in its type. */
const invisible =
  /^(min|max|gte?|lte?|length|int|integer|positive|negative|nonnegative|nonempty|multipleOf|regex|email|url|uuid|refine|superRefine|check|transform|default|(min|max)(Length|Value))$/;

/**
 * A property of a `z.infer` type with what the schema's own text adds: its description, and a warning that its checks
 * are not enforced, unless doc tags give limits in their place.
 */
export function withSchemaCalls(type: TypeModel, declaration: ast.Node): TypeModel {
  if (!ast.isPropertyAssignment(declaration) || !/^(z|v)\s*\./.test(declaration.initializer.getText())) return type;
  const calls = callsIn(declaration.initializer);
  const [text] = calls.find(({ name }) => name === 'describe' || name === 'description')?.call.arguments ?? [];
  const isMissing = !core(type).description && text && ast.isStringLiteralLikeNode(text);
  const model = isMissing ? described(type, text.text) : type;
  const check = core(type).limits ? undefined : calls.find(({ name }) => invisible.test(name));
  if (!check) return model;
  const fix = 'Give the limit in a doc tag here, or make the tool with tool({ parameters: schema }).';
  const message = `${check.name}() is not part of the inferred type, so a generated tool does not apply it. ${fix}`;
  return withProblems(model, [warning(placeOf(declaration), message)]);
}

/** The method calls of an expression, outermost first, leaving out those of a nested object's properties. */
function callsIn(node: ast.Node): { name: string; call: ast.CallExpression }[] {
  if (!ast.isCallExpression(node) || !ast.isPropertyAccessExpression(node.expression)) return [];
  const { name, expression } = node.expression;
  return [{ name: name.text, call: node }, ...[expression, ...node.arguments].flatMap(callsIn)];
}
