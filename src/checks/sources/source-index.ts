import type { ValueSource } from '../../diagnostics/record/types.js';
import { toPlainText } from '../../values/plain-json.js';
import { type Leaf, leavesIn, type Path, printPath, stepInto, stepsOf } from '../trail/leaves.js';
import { type Answered, type Happening, Story } from '../trail/story.js';
import type { Trail, TrailIndex } from '../trail/trail.js';
import { WordIndex } from '../trail/word-index.js';
import { valuesInContext } from './context-values.js';
import { isCount, isNewName } from './identifiers.js';
import { fold, keysOf, Spelling } from './spelling.js';

/** A place where the value was found, for a `SourceFilter` to accept or reject. */
export interface Candidate {
  readonly kind: ValueSource['kind'];
  readonly whole: boolean;
  readonly path: Path | undefined;
  readonly call: Answered | undefined;
}

/** Decides which sources count. Reuse one filter across searches, so that each skips what the last one read. */
export interface SourceFilter {
  accepts(candidate: Candidate): boolean;
}

const ANY: SourceFilter = { accepts: () => true };

/** A field or a message, with its text normalised by `fold`. */
interface Passage extends Leaf {
  readonly from: Happening;
  /** The place of `from` in the story. */
  readonly order: number;
}

/** A text is indexed in overlapping pieces, so that finding a value in it does not mean reading all of it again. */
const [PIECE, OVERLAP] = [4000, 1000];

function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  const gapAfter = (place: number): number => {
    // Not between the groups of a number.
    const gap = /\s(?=[^\d(]{6})|$/g;
    gap.lastIndex = Math.min(place, text.length);
    return gap.exec(text)?.index ?? text.length;
  };
  for (let start = 0; ; start = gapAfter(start + PIECE)) {
    const end = gapAfter(start + PIECE + OVERLAP);
    pieces.push(text.slice(start, end));
    if (end === text.length) return pieces;
  }
}

/** Hosts hand on an MCP result as its blocks, with the tool's JSON as the text of one. */
function withBlocksRead(leaf: Leaf): Leaf[] {
  const { type, path, text } = leaf;
  const isBlock =
    type === 'string' && path?.step === 'text' && /^(?:content\.)?\d+\.text$/.test(stepsOf(path).join('.'));
  return isBlock ? leavesIn(text, path) : [leaf];
}

/** Passages from a story, by their words. */
abstract class PassageIndex implements TrailIndex {
  readonly #trail: Trail;
  readonly #passages = new WordIndex<Passage>();
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  protected abstract leavesOf(happening: Happening): Iterable<Leaf>;

  catchUp(): void {
    for (const from of this.#trail.index(Story).happenings.slice(this.#read)) {
      const order = this.#read++;
      for (const { text, path, type } of this.leavesOf(from)) {
        for (const piece of text.length > PIECE ? piecesOf(fold(text)) : [fold(text)])
          this.#passages.add({ text: piece, path, type, from, order }, keysOf(piece));
      }
    }
  }

  /**
   * The first passage that holds the value, and that `fits`.
   * @param asker The cache key for `fits`, which must give the same answers for the same asker and value.
   */
  find(value: Spelling, asker: object, fits: (passage: Passage) => boolean = () => true): Passage | undefined {
    const holds = (passage: Passage, keys: readonly string[]): boolean =>
      value.isIndexedIn(passage.text, keys) && fits(passage);
    return this.#passages.find(value.keys, holds, { asker, question: value.identity });
  }
}

/** All that can be a source. */
class Sources extends PassageIndex {
  protected *leavesOf(happening: Happening): Iterable<Leaf> {
    const { kind, text } = happening;
    if (kind === 'user' || kind === 'instructions') yield { text, path: undefined, type: 'text' };
    if (!('toolName' in happening) || happening.outcome === 'refused' || happening.delegates) return;
    const keys = new Set<string>();
    for (const leaf of leavesIn(text).flatMap(withBlocksRead)) {
      if (leaf.type !== 'key' || keys.size < keys.add(leaf.text).size) yield leaf;
    }
  }
}

/** Everything that models wrote. It is built only if a value is found in text that may repeat a model's words. */
class ModelWords extends PassageIndex {
  protected leavesOf({ kind, text }: Happening): Iterable<Leaf> {
    return kind === 'model' ? leavesIn(text) : [];
  }
}

/** The names that writes have given to new things. */
class NewNames extends PassageIndex {
  protected leavesOf(happening: Happening): Iterable<Leaf> {
    if (!('toolName' in happening) || happening.readOnly || happening.outcome !== 'succeeded') return [];
    return leavesIn(toPlainText(happening.sent)).filter((leaf) => isNewName(leaf, happening.toolName));
  }
}

const foldedArguments = new WeakMap<Answered, readonly Leaf[]>();

/** Whether a result has the value from its own arguments. The id 1 in the answer to `{ page: 1 }` is no echo. */
function isEcho(value: Spelling, { path }: Passage, call: Answered): boolean {
  const sent =
    foldedArguments.get(call) ?? leavesIn(toPlainText(call.sent)).map((leaf) => ({ ...leaf, text: fold(leaf.text) }));
  foldedArguments.set(call, sent);
  return sent.some((leaf) => value.isIn(leaf.text) && !(isCount(leaf.path) && path?.field && !isCount(path)));
}

/** Whether it may pass on what a model wrote. It is then a source only for values that no model had written before. */
function mayRetell({ secondHand, kind, run }: Happening): boolean {
  return secondHand || (kind === 'instructions' && run.startedByCode);
}

function candidateOf(value: Spelling, leaf: Leaf, kind: Candidate['kind'], call?: Answered): Candidate {
  return { kind, whole: value.isAllOf(leaf.text), path: leaf.path, call };
}

function sourceFrom({ kind, whole, call }: Candidate, leaf: Leaf, runId: string, value: unknown): ValueSource {
  const path = printPath(leaf.type === 'key' && whole ? stepInto(leaf.path, String(value)) : leaf.path);
  const source = { kind, whole, path, runId };
  if (!call) return source;
  const { toolName, toolCallId, sequence } = call;
  return Object.assign(source, { toolName, toolCallId }, sequence !== undefined && { sequence });
}

/** The first source of a value that the filter accepts. */
export function findSource(value: unknown, trail: Trail, filter: SourceFilter = ANY): ValueSource | undefined {
  const spelling = new Spelling(value);
  const read = new Set<unknown>();
  for (const { context, runId } of trail.settings) {
    for (const { text, path, type } of read.size < read.add(context).size ? valuesInContext(context) : []) {
      const leaf = { text: fold(text), path, type };
      const candidate = spelling.isIn(leaf.text) && candidateOf(spelling, leaf, 'context');
      if (candidate && filter.accepts(candidate)) return sourceFrom(candidate, leaf, runId, value);
    }
  }
  const candidateFor = ({ from, ...leaf }: Passage): Candidate =>
    candidateOf(spelling, leaf, from.kind as Candidate['kind'], 'toolName' in from ? from : undefined);
  const passage = trail.index(Sources).find(spelling, filter, (passage) => {
    const { from, order } = passage;
    if (!filter.accepts(candidateFor(passage)) || ('toolName' in from && isEcho(spelling, passage, from))) return false;
    return !mayRetell(from) || (trail.index(ModelWords).find(spelling, ANY)?.order ?? order) >= order;
  });
  return passage && sourceFrom(candidateFor(passage), passage, passage.from.run.runId, value);
}

/** Whether a write that succeeded gave this name to something new. That makes it real, although a model made it up. */
export function wasCoined(value: unknown, trail: Trail): boolean {
  const spelling = new Spelling(value);
  return trail.index(NewNames).find(spelling, ANY, ({ text }) => spelling.isAllOf(text)) !== undefined;
}
