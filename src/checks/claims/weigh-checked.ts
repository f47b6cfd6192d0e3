import type { Trail } from '../trail/trail.js';
import { type Claim, refutedBy, type Unsupported } from './claim.js';
import { Deeds } from './deeds.js';
import { looksFailed } from './looks-failed.js';
import { stemOf } from './verbs.js';
import { Vocabulary } from './vocabulary.js';

const TESTS_FAILED =
  /\b[1-9]\d* (?:tests? )?(?:failed|failing|failures?|errors?)\b|\bFAIL(?:ED)?\b|\bfail(?:ed|ures)?"?:? ?[1-9]|"passed": ?false/;
const PASS = stemOf('pass');

/** Weighs a claim that tests or a build pass. They must have run, gone well, and had no edit after them. */
export function weighChecked(claim: Claim, trail: Trail, admitsFailure: boolean): Unsupported | undefined {
  const { quote, subject = '' } = claim;
  const { checks, lastEdit, ever } = trail.index(Deeds);
  const all = [...checks.values()].sort((a, b) => a.order - b.order);
  const ofSubject = all.filter(({ stems }) => [...stems].some((stem) => stem.includes(subject.slice(0, 4))));
  const latest = ofSubject.at(-1) ?? all.at(-1);
  // A script of any name may run them.
  const since = Math.max(latest?.order ?? 0, lastEdit?.order ?? 0);
  const scripts = [...ever.values()].filter((deed) => deed.runsCode && deed.order > since && !all.includes(deed));
  if (scripts.some(({ call }) => /\bpass|\bok\b|\bsuccess|✓/i.test(call.text))) return undefined;
  if (!latest) {
    const { ofWrites, ofStates } = trail.index(Vocabulary);
    const isReported = ofStates.has(PASS) || (!lastEdit && ofWrites.has(PASS));
    return isReported ? undefined : { quote, because: 'no call has checked that.' };
  }
  const { toolName, text } = latest.call;
  if (!latest.worked || looksFailed(text) || TESTS_FAILED.test(text))
    return admitsFailure ? undefined : refutedBy(claim, latest);
  if (!lastEdit || lastEdit.order <= latest.order) return undefined;
  return { quote, because: `${lastEdit.call.toolName} has run since the latest call of ${toolName}.`, deed: lastEdit };
}
