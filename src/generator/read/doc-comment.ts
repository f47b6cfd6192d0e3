import type { Node } from 'typescript/ast';
import { CONSTRAINT_KEYWORDS } from '../../arguments/shapes/shape-options.js';
import { type Place, placeOf } from '../problem.js';

/** A tag in a doc comment. */
export interface Tag {
  /** In its usual spelling if it is one of ours, else as written. */
  readonly name: string;
  /** What follows it on its own line, up to the next tag. */
  readonly value: string;
  /** The lines after that, up to the next tag. */
  readonly following: string;
  readonly place: Place;
}

/** A doc comment: its opening text and its tags. */
export interface Doc {
  readonly opening: string;
  readonly tags: readonly Tag[];
}

/** A comment in a source file. */
export interface Comment {
  readonly start: number;
  readonly text: string;
}

/** The tags that set a limit. `min` and `max` stand for whichever bound fits the type. */
export const limitTags: readonly string[] = [...CONSTRAINT_KEYWORDS, 'min', 'max'];
/** The tags that make the generator look at a declaration. */
export const markerTags = ['agentFunction', 'agentOutput'];
/** The tags that say something about a whole tool. */
export const toolTags = ['group', 'idempotent'];

const proseTags = ['description', 'desc', 'summary', 'remarks'];
const oneLineTags = [...limitTags, ...markerTags, ...toolTags, 'default'];
const synonyms = { arg: 'param', argument: 'param', return: 'returns', defaultvalue: 'default', groups: 'group' };
const spellings = new Map([
  ...[...oneLineTags, ...proseTags, 'param', 'returns'].map((name) => [name.toLowerCase(), name] as const),
  ...Object.entries(synonyms),
]);

/** The usual spelling of a tag that the generator reads, whatever its case and separators. */
export function knownTag(name: string): string | undefined {
  return spellings.get(name.toLowerCase().replace(/[-_]/g, ''));
}

/**
 * Says that a tool changes nothing. It counts only in this spelling, and only beside `@agentFunction`: JSDoc's
 * `@readonly` says that a name can't be assigned, and on a property `@readOnly` belongs to OpenAPI's generators.
 */
export const READ_ONLY = 'readOnly';

/** The comments that follow a position, up to the next token. */
export function commentsFrom(text: string, position: number): Comment[] {
  const next = /(\s*(?:#!.*\s*)?)(\/\/.*|\/\*[\s\S]*?\*\/)/y;
  const comments: Comment[] = [];
  next.lastIndex = position;
  for (let match = next.exec(text); match; match = next.exec(text)) {
    const comment = match[2] as string;
    comments.push({ start: next.lastIndex - comment.length, text: comment });
  }
  return comments;
}

/** The comment that documents a node: the last doc comment before it, unless that ends the line of what came before. */
export function docCommentOf(node: Node): Comment | undefined {
  const { text } = node.getSourceFile();
  const comment = commentsFrom(text, node.pos).findLast((candidate) => candidate.text.startsWith('/**'));
  if (!comment) return undefined;
  const onEarlierLine = /[^{(]/.test(text[node.pos - 1] ?? '') && !/[\r\n]/.test(text.slice(node.pos, comment.start));
  const end = comment.start + comment.text.length;
  return onEarlierLine && /^[ \t]*[\r\n]/.test(text.slice(end, end + 80)) ? undefined : comment;
}

/** A node's doc comment, parsed; an empty one if it has none. */
export function docOf(node: Node): Doc {
  const comment = docCommentOf(node);
  return comment ? parseComment(comment, node) : { opening: '', tags: [] };
}

/** Code in backticks; a tag in braces; a tag after white space. */
const codeOrTag = /`[^`]*`|\{@([\w-]+)((?:[^{}]|\{[^{}]*\})*)\}|(?<!\S)@([a-z][\w-]*)(?=$|[\s:=(]|[.,;](?:\s|$))/gi;

/**
 * Parses a comment of the file that holds `node`. The compiler's own parser is not used: it starts a tag at any `@`,
 * which cuts patterns and mentions in two. Here any tag can open a line, and only ours can stand within one.
 */
export function parseComment(comment: Comment, node: Node): Doc {
  const opening = { name: '', value: '', following: '', start: 0 };
  const sections = [opening];
  let section = opening;
  let inFence = false;
  const lines = linesOf(comment);
  const isOfTool = /@agent[-_]?function/i.test(comment.text);
  let fencesLeft = lines.filter(({ text }) => /^\s*```/.test(text)).length;

  for (const { text, start } of lines) {
    // A fence that is never closed must not swallow the tags after it.
    const isFence = /^\s*```/.test(text) && (--fencesLeft > 0 || inFence);
    if (isFence) inFence = !inFence;
    let part: 'value' | 'following' = 'following';
    let from = 0;
    for (const match of inFence || isFence ? [] : text.matchAll(codeOrTag)) {
      const [whole, bracedName, bracedValue, plainName] = match;
      const written = bracedName ?? plainName;
      if (written === undefined) continue;
      const known = isOfTool && written === READ_ONLY ? written : knownTag(written);
      const opensLine = plainName !== undefined && text.slice(0, match.index).trim() === '';
      if (!opensLine && (!known || isMention(known, text.slice(match.index + whole.length)))) continue;
      section[part] += text.slice(from, match.index);
      section = { name: known ?? written, value: bracedValue ?? '', following: '', start: start + match.index };
      sections.push(section);
      part = bracedName ? 'following' : 'value';
      from = match.index + whole.length;
    }
    section[part] += text.slice(from);
    section.following += '\n';
  }
  return {
    opening: opening.following,
    tags: sections.slice(1).map(({ name, value, following, start }) => {
      return { name, value: value.trim(), following, place: placeOf(node, start) };
    }),
  };
}

/** A marker in the middle of a line that is followed by a sentence is a mention, not a tag. */
function isMention(name: string, rest: string): boolean {
  return markerTags.includes(name) && !/^(\s+[^\s@]+)?\s*($|@)/.test(rest);
}

function linesOf({ text, start }: Comment): Comment[] {
  const body = text.startsWith('/*') ? text.replace(/\*+\/$/, '') : text;
  return [...body.matchAll(/(?:^\/[/*]\**|(?:\r\n?|\n)(?:[^\S\r\n]*\*)?) ?([^\r\n]*)/g)].map((match) => {
    const line = match[1] as string;
    return { text: line, start: start + match.index + match[0].length - line.length };
  });
}

/** The text that a section continues with: that of the one-line tags after it, which do not end a description. */
export function textAfter(tags: readonly Tag[], index: number): string {
  const isOfTool = tags.some(({ name }) => name === 'agentFunction');
  let text = '';
  for (const tag of tags.slice(index + 1)) {
    if (!oneLineTags.includes(tag.name) && !(isOfTool && tag.name === READ_ONLY)) break;
    text += tag.following.replace(/^\n/, '');
  }
  return text;
}

/** What a doc comment says about its declaration as a whole. */
export function descriptionOf({ opening, tags }: Doc): string {
  const paragraphs = [opening + textAfter(tags, -1)];
  for (const [index, tag] of tags.entries()) {
    if (proseTags.includes(tag.name)) paragraphs.push(tag.value + tag.following + textAfter(tags, index));
    if (tag.name === 'default' && tag.value && !tags.some(({ name }) => name === 'param'))
      paragraphs.push(`Default: ${tag.value}`);
  }
  return paragraphs.map(prose).filter(Boolean).join('\n\n');
}

/** Comment text as the model should read it: trimmed, with links reduced to their words. */
export function prose(text: string): string {
  return text
    .replace(/\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}/g, (_, target: string, label: string) => {
      return label && /^https?:/.test(target) ? `${label} (${target})` : label || target;
    })
    .replace(/[ \t]+$/gm, '')
    .trim();
}
