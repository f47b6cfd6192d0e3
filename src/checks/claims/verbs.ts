// English verbs, for matching a claim to a tool's name.

const IRREGULAR: Readonly<Record<string, string>> = {
  bought: 'buy',
  built: 'build',
  done: 'do',
  given: 'give',
  gave: 'give',
  hid: 'hide',
  hidden: 'hide',
  made: 'make',
  paid: 'pay',
  put: 'put',
  ran: 'run',
  rebuilt: 'build',
  resent: 'send',
  reset: 'reset',
  rewritten: 'write',
  rewrote: 'write',
  sent: 'send',
  set: 'set',
  shut: 'shut',
  sold: 'sell',
  split: 'split',
  undid: 'undo',
  undone: 'undo',
  withdrawn: 'withdraw',
  withdrew: 'withdraw',
  written: 'write',
  wrote: 'write',
  overwritten: 'write',
  frozen: 'freeze',
  froze: 'freeze',
};

/** Irregular verbs with everyday senses too, as in "I took a look". They make a claim only if a tool is named for them. */
const EVERYDAY: Readonly<Record<string, string>> = {
  began: 'begin',
  begun: 'begin',
  broke: 'break',
  broken: 'break',
  bound: 'bind',
  brought: 'bring',
  chose: 'choose',
  chosen: 'choose',
  drew: 'draw',
  drawn: 'draw',
  fed: 'feed',
  forgot: 'forget',
  forgotten: 'forget',
  forgave: 'forgive',
  forgiven: 'forgive',
  held: 'hold',
  hung: 'hang',
  left: 'leave',
  lent: 'lend',
  lit: 'light',
  rang: 'ring',
  rung: 'ring',
  repaid: 'repay',
  reran: 'rerun',
  spent: 'spend',
  spun: 'spin',
  swept: 'sweep',
  took: 'take',
  taken: 'take',
  threw: 'throw',
  thrown: 'throw',
  woke: 'wake',
  woken: 'wake',
  withheld: 'withhold',
};

/** The sources of patterns for those verbs, and for more of their kind whose past is spelled like their present. */
export const EVERYDAY_PAST = Object.keys(EVERYDAY).join('|');
export const UNCHANGED_PAST = '(?:out|re)?bid(?! you)|bet(?! you| that| it)|(?:broad)?cast|cut|quit|unset|rerun';

/** The source of a pattern for a verb in the past. */
export const PAST = `(?:(?:re-)?[a-z]{2,}[a-df-z]ed|used|freed|${Object.keys(IRREGULAR).join('|')})`;

/** What the forms of a word share: `cancel`, `cancelled` and `cancellation` have one stem. */
export function stemOf(word: string): string {
  const table = Object.hasOwn(IRREGULAR, word) ? IRREGULAR : EVERYDAY;
  const base = Object.hasOwn(table, word) ? (table[word] as string) : word.replace(/^re-/, '');
  return base
    .replace(/(?<=..)(?:ings?|ed|es|(?<!s)s|e)$/, '')
    .replace(/(?<=.{5})ion$|(?<=.{4})ment$|(?<=pay)ment$/, '')
    .replace(/(?<=....)at$/, '')
    .replace(/(?<=..)(?:y|(?<=if)ic)$/, 'i')
    .replace(/(?<=..)(.)\1$/, '$1');
}

/** The stems of some words. They are worked out on first use, which keeps that off the import. */
function stems(words: string): { has(stem: string): boolean } {
  let known: ReadonlySet<string> | undefined;
  return {
    has(stem) {
      known ??= new Set(words.split(' ').map(stemOf));
      return known.has(stem);
    },
  };
}

/** Verbs that say much the same. A tool named by one of them can be behind a claim made with another. */
const FAMILIES = {
  create: stems(
    'create add book schedule reserve place make new register insert generate open file draft log order buy purchase ' +
      'sell invite enroll subscribe set arrange write save store record upload touch mkdir post put plot build',
  ),
  change: stems(
    'update change modify edit set rename move reassign assign reschedule replace switch swap exchange upgrade ' +
      'downgrade adjust correct fix patch write save mark extend shorten push postpone add remove apply revise rebook ' +
      'increase decrease reduce raise lower reset restore enable disable activate deactivate turn toggle lock unlock ' +
      'refactor revert implement append mv put transfer convert merge archive',
  ),
  remove: stems(
    'delete remove cancel void revoke drop clear erase purge terminate unsubscribe discard trash rm rmdir destroy',
  ),
  send: stems(
    'send email mail message forward reply respond notify post publish share tweet retweet comment contact invite text ' +
      'escalate transfer inform alert remind mention',
  ),
  pay: stems('pay refund charge credit debit reimburse bill deposit withdraw fund transfer wire deduct waive'),
  close: stems('close resolve complete finish approve reject decline accept mark archive'),
  start: stems('start launch restart stop engage press fill copy cp'),
  ship: stems('deploy install uninstall release commit push merge revert publish roll scale'),
} as const;

export type Family = keyof typeof FAMILIES;

/** These say that something was done, and leave it to the noun to say what. */
const LIGHT = stems(
  'process issue complete submit make apply initiate confirm handle finalize finalise do execute perform place finish arrange',
);

/** More verbs for what tools do, which are like no other. */
const OTHER = stems(
  'attach upload download export import sync migrate provision configure generate assign grant block unblock ban ' +
    'suspend resume pause renew redeem enroll pin unpin star unfollow mute unmute tag flag join leave ' +
    'freeze acknowledge index reopen refuel recharge top ship dispatch print sign zip unzip compress encrypt clone duplicate populate reply',
);

/** Reading, thinking and talking, and what befalls things without anyone's call. None of it takes a write. */
const NO_ACTION = stems(
  'check search look review verify retrieve fetch locate identify notice note observe list display show present provide ' +
    'calculate compute determine estimate count compare analyze analyse examine inspect investigate evaluate assess ' +
    'gather pull obtain receive extract filter sort scan query access view browse explore discover detect learn realize ' +
    'realise recognize consider decide assume expect want hope wish intend plan try attempt need fail encounter ' +
    'experience miss overlook misread misunderstand mention state say ask answer explain describe discuss outline ' +
    'summarize summarise suggest recommend propose offer quote report indicate specify clarify apologize apologise ' +
    'advise tell instruct use include exclude follow reach exceed exhaust limit restrict allow permit ' +
    'authenticate authorize require suppose design train program equip base relate associate link connect concern interest please ' +
    'delight confuse disappoint frustrate affect impact land depart arrive expire pass happen occur ' +
    'select choose pick prefer prepare read run test reproduce trace confirm validate match meet help assist work give ' +
    'wait continue proceed focus narrow rank round divide multiply subtract sum total average interpret refer ' +
    'name call title label detail unchange own skip ignore keep hold cover insure guarantee entitle value appreciate ' +
    'visit attend travel stay live seem appear form frame word phrase highlight cause result',
);

export function familiesOf(stem: string): Family[] {
  return (Object.keys(FAMILIES) as Family[]).filter((family) => FAMILIES[family].has(stem));
}

export const isLight = (stem: string): boolean => LIGHT.has(stem);

/** Whether a verb is known to be one for changing things. */
export const isKnownAction = (stem: string): boolean => isLight(stem) || OTHER.has(stem) || familiesOf(stem).length > 0;

/** Whether a verb may be one for changing things. Tools do all sorts, so any verb may be, unless it is known not to. */
export const mayBeAction = (stem: string): boolean => !NO_ACTION.has(stem);
