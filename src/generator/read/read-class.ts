import * as ast from 'typescript/ast';
import type { Checker, Type } from 'typescript/sync';
import { type Doc, docOf } from './doc-comment.js';
import type { Marked } from './read-tool.js';
import { isPrivate } from './read-type.js';

/** A marked method, and the declaration that carries its marker: its own, or one that it overrides. */
export interface MarkedMethod extends Marked {
  readonly host: ast.Node;
}

/** Whether a class member is static. */
export function isStatic(member: ast.Node): boolean {
  return (member.getModifiers() ?? []).some(({ kind }) => kind === ast.SyntaxKind.StaticKeyword);
}

/** The public methods of a class's instances that are marked as tools, inherited ones included. */
export function markedMethods(checker: Checker, declaration: ast.ClassDeclaration): MarkedMethod[] {
  const instance = checker.getDeclaredTypeOfSymbol(checker.getSymbolOfDeclaration(declaration));
  return instance.getProperties().flatMap((property) => {
    const { name } = property;
    const own = property.declarations[0]?.resolve();
    const marked = own && !isPrivate(own) ? markedDeclaration(instance, name) : undefined;
    return own && marked
      ? [{ ...marked, declaration: own, type: checker.getTypeOfSymbol(property), name, path: [name] }]
      : [];
  });
}

function markedDeclaration(type: Type, name: string): { host: ast.Node; doc: Doc } | undefined {
  const property = type.getProperty(name);
  for (const handle of property?.declarations ?? []) {
    const host = handle.resolve();
    const doc = host && docOf(host);
    if (host && doc?.tags.some((tag) => tag.name === 'agentFunction')) return { host, doc };
  }
  const declared = type.isTypeReference() ? type.getTarget() : type;
  const bases = property && declared.isClassOrInterface() ? (declared.getBaseTypes() ?? []) : [];
  return bases.map((base) => markedDeclaration(base, name)).find(Boolean);
}
