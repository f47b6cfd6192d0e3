import { existsSync } from 'node:fs';
import * as ast from 'typescript/ast';
import { isInPackage } from '../project/file-tree.js';
import { commentsFrom } from './doc-comment.js';
import type { Followed } from './written-type.js';

const verdicts = new WeakMap<ast.SourceFile, boolean>();

/** Whether a node is in a file that the user can't edit: a package's, a compiled one, or one that a tool has written. */
export function isInLibrary(node: ast.Node): boolean {
  const file = node.getSourceFile();
  const verdict = verdicts.get(file) ?? (isInPackage(file.fileName) || isCompiled(file) || isGenerated(file));
  verdicts.set(file, verdict);
  return verdict;
}

/** Whether it was a library that chose a type. Undefined where the syntax does not tell, as for a computed type. */
export function isLibraryChoice({ end }: Followed): boolean | undefined {
  if (!end) return undefined;
  // `Exclude<Mine, null>` ends in the standard library, though all that it yields is the user's.
  const isOperator = end.bindings.size > 0 && isComputed(end.node);
  return isOperator ? undefined : isInLibrary(end.node);
}

function isComputed(node: ast.Node): boolean {
  return ast.isConditionalTypeNode(node) || ast.isIndexedAccessTypeNode(node) || ast.isMappedTypeNode(node);
}

function isCompiled({ fileName, isDeclarationFile }: ast.SourceFile): boolean {
  const script = fileName.replace(/\.d\.([cm]?)ts$/, '.$1js');
  return isDeclarationFile && script !== fileName && existsSync(script);
}

function isGenerated({ text }: ast.SourceFile): boolean {
  const head = commentsFrom(text, 0)
    .map((comment) => comment.text)
    .join('\n');
  // The first comments of a file without imports include the doc comment of its first declaration.
  if (/@agent(Function|Output)/i.test(head)) return false;
  return /@generated\b/.test(head) || (/generated/i.test(head) && /do not (edit|modify|make|change)/i.test(head));
}
