import type { Node } from 'typescript/ast';

/** A position in a file. Lines and columns count from 1. */
export interface Place {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
}

/** Something the developer should change. An error keeps its file's output from being written; a warning does not. */
export interface Problem extends Place {
  readonly severity: 'error' | 'warning';
  readonly message: string;
}

/** The place of a node, or of another position in its file. */
export function placeOf(node: Node, position = node.getStart()): Place {
  const file = node.getSourceFile();
  const { line, character } = file.getLineAndCharacterOfPosition(position);
  return { file: file.fileName, line: line + 1, column: character + 1 };
}

/** An error at a place. */
export function error({ file, line, column }: Place, message: string): Problem {
  return { file, line, column, severity: 'error', message };
}

/** A warning at a place. */
export function warning(place: Place, message: string): Problem {
  return { ...error(place, message), severity: 'warning' };
}

/** The problems that are errors. */
export function errorsIn(problems: readonly Problem[]): Problem[] {
  return problems.filter(({ severity }) => severity === 'error');
}

/** A diagnostic of the compiler as an error. */
export function compilerError(
  diagnostic: { fileName?: string; text: string; startPosition?: { line: number; character: number } },
  fallbackFile: string,
): Problem {
  const start = diagnostic.startPosition;
  const place = start && { line: start.line + 1, column: start.character + 1 };
  return error({ file: diagnostic.fileName ?? fallbackFile, ...place }, diagnostic.text);
}

/** Problems in file and line order, each once, though a type that many tools share is read for each. */
export function inOrder(problems: readonly Problem[]): Problem[] {
  const distinct = new Map(problems.map((p) => [`${p.file}:${p.line}:${p.column}:${p.message}`, p]));
  return [...distinct.values()].sort(
    (a, b) => a.file.localeCompare(b.file) || (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0),
  );
}
