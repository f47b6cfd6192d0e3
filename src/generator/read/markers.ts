import * as ast from 'typescript/ast';
import { type Comment, commentsFrom, docCommentOf, parseComment, type Tag } from './doc-comment.js';

/** An `@agentFunction`, an `@agentOutput` or a tag that looks like one, and the declaration that it documents, if any. */
export interface Marker {
  readonly tag: Tag;
  readonly host?: ast.Node;
}

/** Whether a file's text may hold a marker. Only such files are worth the compiler's time. */
export function mayHoldMarker(text: string): boolean {
  return /@agent[-_]?[fot]\w*(?![\w/-])/i.test(text);
}

/** All markers in a file's comments, also the misplaced ones. Those in strings and in commented-out code are not. */
export function markersIn(file: ast.SourceFile): Marker[] {
  const found = new Map<number, Marker[]>();
  for (const { index } of file.text.matchAll(/@agent/gi)) {
    const { comment, host } = commentAt(file, file, index) ?? {};
    if (!comment || found.has(comment.start)) continue;
    if (!comment.text.startsWith('/**') && !/^\/\/+\s*@agent|^\/\*[^/]*@agent/i.test(comment.text)) continue;
    const tags = parseComment(comment, file).tags.filter(({ name }) => /^agent/i.test(name));
    const documents = host && docCommentOf(host)?.start === comment.start;
    found.set(
      comment.start,
      tags.map((tag) => ({ tag, host: documents ? host : undefined })),
    );
  }
  return [...found.values()].flat();
}

/** The comment at a position, and the outermost node that it stands before. */
function commentAt(
  file: ast.SourceFile,
  node: ast.Node,
  position: number,
): { comment: Comment; host?: ast.Node } | undefined {
  const holdsPosition = ({ start, text }: Comment): boolean => start <= position && position < start + text.length;
  let previous: ast.Node | undefined;
  const child = node.forEachChild((candidate) => {
    if (candidate.end <= position) previous = candidate;
    return candidate.pos <= position && position < candidate.end ? candidate : undefined;
  });
  if (child) {
    const comment = ast.isJsxText(child) ? undefined : commentsFrom(file.text, child.pos).find(holdsPosition);
    return comment ? { comment, host: child } : commentAt(file, child, position);
  }
  if (ast.isLiteralLikeNode(node) || ast.isTemplateLiteralLikeNode(node)) return undefined;
  // Between the children there are only keywords, punctuation, and comments that belong to no node.
  const gap = previous?.end ?? node.getStart();
  const matches = [...file.text.slice(gap, node.end).matchAll(/\/\/.*|\/\*[\s\S]*?\*\//g)];
  const comment = matches.map(({ 0: text, index }) => ({ start: gap + index, text })).find(holdsPosition);
  return comment && { comment };
}
