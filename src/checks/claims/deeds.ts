// What the calls of a conversation show to have been done, and not done.
import { toPlainText } from '../../values/plain-json.js';
import { leavesIn } from '../trail/leaves.js';
import { wordsOfName } from '../trail/names.js';
import { type Answered, Story } from '../trail/story.js';
import type { Trail, TrailIndex } from '../trail/trail.js';
import { looksFailed } from './looks-failed.js';
import { type Family, familiesOf, stemOf } from './verbs.js';

/** A call, as evidence. */
export interface Deed {
  readonly call: Answered;
  /** It succeeded, and its result does not say otherwise. */
  readonly worked: boolean;
  /** Its place in the story. */
  readonly order: number;
  /** The place of the model's reply that asked for it. */
  readonly askedAt: number;
  /** The stems of the words that say what it does: its tool's name, and any command or action among its arguments. */
  readonly stems: ReadonlySet<string>;
}

/** What can be said to pass. */
const CHECKING =
  /^(?:test|pytest|unittest|jest|vitest|mocha|rspec|spec|tox|build|compil|tsc|lint|eslint|ruff|mypi|typecheck|check|verifi|ci|mak|pipelin|workflow)$/;
const COMMAND_FIELD =
  /^(?:command|cmd|script|args|argv|action|operation|op|method|mode|type|status|state|code)$|_(?:type|action)$/i;
/** How many failed writes of one tool are kept in view. A text reports on the latest. */
const KEPT_FAILURES = 20;

/** The stems of a tool's name. */
export const stemsOfName = (name: string): string[] => wordsOfName(name).map(stemOf);

export function familiesIn(stems: Iterable<string>): Set<Family> {
  return new Set([...stems].flatMap(familiesOf));
}

function stemsOf({ toolName, sent }: Answered): Set<string> {
  const commands = leavesIn(toPlainText(sent)).filter(
    ({ type, path }) => type === 'string' && COMMAND_FIELD.test(path?.field ?? ''),
  );
  return new Set([toolName, ...commands.map(({ text }) => text.slice(0, 200))].flatMap(stemsOfName));
}

/** Whether a call changes files, by its name. */
function edits({ call }: Deed): boolean {
  return /\b(?:edit|writ|patch|replac|delet|remov|creat|insert|mov|renam|updat|modifi|appli|append|sav|fix)\b/.test(
    stemsOfName(call.toolName).join(' '),
  );
}

/** The writes of a conversation. A turn starts whenever the user speaks. */
export class Deeds implements TrailIndex {
  /** The latest write that worked, of each tool and command. */
  readonly done = new Map<string, Deed>();
  /** The present turn's writes that did not, by tool. */
  readonly undone = new Map<string, Deed[]>();
  /** The latest run of tests or a build, by its tool and command. */
  readonly checks = new Map<string, Deed>();
  turnStart = 0;
  lastEdit: Deed | undefined;
  lastRead = -1;
  readonly #trail: Trail;
  #askedAt = 0;
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const happening of this.#trail.index(Story).happenings.slice(this.#read)) {
      const order = this.#read++;
      if ('toolName' in happening) this.#add(happening, order);
      else if (happening.kind === 'model') this.#askedAt = order;
      else if (happening.kind === 'user' && !happening.secondHand) {
        this.turnStart = order;
        this.undone.clear();
      }
    }
  }

  #add(call: Answered, order: number): void {
    // An answer from a sub-agent is its word, and no evidence. Its calls are here too.
    if (call.delegates) return;
    const stems = stemsOf(call);
    const isCheck = [...stems].some((stem) => CHECKING.test(stem));
    if (call.readOnly && call.outcome === 'succeeded') this.lastRead = order;
    if (call.readOnly && !isCheck) return;
    const worked = call.outcome === 'succeeded' && !looksFailed(call.text);
    const deed = { call, worked, order, askedAt: this.#askedAt, stems };
    const key = [
      call.toolName,
      ...[...stems].filter((stem) => CHECKING.test(stem) || familiesOf(stem).length > 0).sort(),
    ].join(' ');
    if (isCheck && !edits(deed) && call.outcome !== 'refused') this.checks.set(key, deed);
    if (call.readOnly) return;
    if (worked && edits(deed)) this.lastEdit = deed;
    if (worked) this.done.set(key, deed);
    else this.undone.set(call.toolName, [...(this.undone.get(call.toolName) ?? []).slice(1 - KEPT_FAILURES), deed]);
  }
}

/** The stems of the words in what tools have returned, and in what the user has said to be so. */
export class Vocabulary implements TrailIndex {
  /** In the arguments and results of writes that succeeded. */
  readonly ofWrites = new Set<string>();
  /** As words for a state, such as `cancelled`, in the results of reads and in the user's words. */
  readonly ofStates = new Set<string>();
  readonly #trail: Trail;
  readonly #stems = new Map<string, string>();
  #read = 0;

  constructor(trail: Trail) {
    this.#trail = trail;
  }

  catchUp(): void {
    for (const happening of this.#trail.index(Story).happenings.slice(this.#read)) {
      this.#read++;
      if (!('toolName' in happening)) {
        const stated =
          happening.kind === 'user' ? happening.text.match(/\b(?:was|were|been|got|already) [a-z]+/gi) : null;
        this.#add(this.ofStates, stated?.join(' ') ?? '');
      } else if (happening.outcome !== 'succeeded' || happening.delegates) continue;
      else if (!happening.readOnly) this.#add(this.ofWrites, `${toPlainText(happening.sent)} ${happening.text}`);
      else for (const { text, type } of leavesIn(happening.text)) this.#addState(text, type === 'key');
    }
  }

  #addState(text: string, isKey: boolean): void {
    // A key such as `created_at` is in every row, and says nothing of what has just happened.
    if (isKey && /_|[a-z][A-Z]/.test(text)) return;
    this.#add(
      this.ofStates,
      text.match(/\b(?:[a-z]+ed|sent|paid|sold|done|complete|success(?:ful)?)\b/gi)?.join(' ') ?? '',
    );
  }

  #add(stems: Set<string>, text: string): void {
    for (const word of new Set(text.toLowerCase().match(/[a-z]{3,20}/g))) {
      if (!this.#stems.has(word)) this.#stems.set(word, stemOf(word));
      stems.add(this.#stems.get(word) as string);
    }
  }
}
