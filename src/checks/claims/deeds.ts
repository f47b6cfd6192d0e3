// What the calls of a conversation show to have been done, and not done.
import { toPlainText } from '../../values/plain-json.js';
import { leavesIn } from '../trail/leaves.js';
import { wordsOfName } from '../trail/names.js';
import { type Answered, Story } from '../trail/story.js';
import type { Trail, TrailIndex } from '../trail/trail.js';
import { editsFiles, onlyLooks, programsIn } from './commands.js';
import { looksFailed } from './looks-failed.js';
import { familiesOf, stemOf } from './verbs.js';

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
  /** It runs a command or code, and so may have done anything. */
  readonly runsCode: boolean;
  /** It is read-only, or its command is one that only looks. */
  readonly isRead: boolean;
  /** It changes a file that tests could depend on. */
  readonly edits: boolean;
}

/** The stems of what can be said to pass. */
const CHECKING =
  /^(?:test|pytest|unittest|jest|vitest|mocha|rspec|spec|tox|build|compil|tsc|lint|eslint|ruff|mypi|typecheck|ci|pipelin)$/;
const EDITING =
  /^(?:edit|editor|writ|patch|replac|delet|remov|creat|insert|mov|renam|updat|modifi|appli|append|sav|fix)$/;
const CODE_FIELD = /^(?:command|cmd|script|argv?|args|code|sql)$/i;
const ACTION_FIELD = /^(?:action|operation|op|method|mode|type|status|state)$|_(?:type|action)$/i;
/** A failure such as "already cancelled" means that the wanted state holds, so it does not contradict a claim. */
const ALREADY_SO = /\balready(?![a-z])|\bexists\b/i;
/** How many of a turn's successful writes, and of its failed ones, are kept. A text usually reports on the latest. */
const IN_VIEW = 50;

/** The stems of the words in a name. */
export const stemsOfName = (name: string): string[] => wordsOfName(name).map(stemOf);

function deedOf(call: Answered, order: number, askedAt: number): Deed {
  const texts = leavesIn(toPlainText(call.sent)).filter(({ type }) => type === 'string');
  const under = (field: RegExp): string[] =>
    texts.flatMap(({ path, text }) => (field.test(path?.field ?? '') ? text : []));
  const commands = under(CODE_FIELD);
  const stems = new Set([call.toolName, ...[...commands, ...under(ACTION_FIELD)].map(programsIn)].flatMap(stemsOfName));
  const isRead = call.readOnly || (commands.length === 1 && commands.every(onlyLooks));
  const isProse = texts.some(({ text }) => /^\S+\.(?:md|txt|rst)$/.test(text));
  const ofFiles = /file|patch|edit/i.test(call.toolName) || under(/path|file/i).length > 0;
  const isEditor = ofFiles && stemsOfName(call.toolName).some((stem) => EDITING.test(stem));
  return {
    call,
    worked: call.outcome === 'succeeded' && (isRead || !looksFailed(call.text)),
    order,
    askedAt,
    stems,
    runsCode: commands.some((command) => /\s/.test(command)),
    isRead,
    edits: !isRead && ((isEditor && !isProse) || commands.some(editsFiles)),
  };
}

function keep(deeds: Deed[], deed: Deed): void {
  if (deeds.push(deed) > IN_VIEW) deeds.shift();
}

/** The writes of a conversation. A turn starts whenever the user speaks. */
export class Deeds implements TrailIndex {
  /** The latest write that worked, of each tool and of each thing that it was told to do. */
  readonly ever = new Map<string, Deed>();
  /** The present turn's writes that worked, and those that did not. */
  done: Deed[] = [];
  undone: Deed[] = [];
  /** The latest run of tests or a build, by its tool and command. */
  readonly checks = new Map<string, Deed>();
  /** The stems in the names of the reads that succeeded. */
  readonly readStems = new Set<string>();
  turnStart = 0;
  /** What the user last said. */
  request = '';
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
      // A sub-agent's answer is not evidence. Its calls are, and they are in the story too.
      if ('toolName' in happening) happening.delegates || this.#add(deedOf(happening, order, this.#askedAt));
      else if (happening.kind === 'model') this.#askedAt = order;
      else if (happening.kind !== 'instructions' && !happening.secondHand) this.#startTurn(happening.text, order);
    }
  }

  #startTurn(request: string, order: number): void {
    this.request = request;
    this.turnStart = order;
    this.done = [];
    this.undone = [];
  }

  #add(deed: Deed): void {
    const { call, stems, worked, order } = deed;
    const telling = [...stems].filter((stem) => CHECKING.test(stem) || familiesOf(stem).length > 0);
    const key = [call.toolName, ...telling.sort()].join(' ');
    const isCheck = telling.some((stem) => CHECKING.test(stem)) && (deed.runsCode || !deed.edits);
    if (isCheck && call.outcome !== 'refused') this.checks.set(key, deed);
    if (deed.isRead) {
      if (!worked) return;
      this.lastRead = order;
      for (const stem of stemsOfName(call.toolName).slice(0, 1)) this.readStems.add(stem);
    } else if (worked) {
      if (deed.edits) this.lastEdit = deed;
      this.ever.set(key, deed);
      keep(this.done, deed);
    } else if (call.outcome === 'refused' || !ALREADY_SO.test(call.text)) keep(this.undone, deed);
  }
}
