// An approval id is the call's idempotency key, a dot, and three digests: of the attempt, of what was sent, and of what
// will run. After the first, there is one more for each check's ask that the approver is shown.
// Saved messages hold these ids. Those of the first release have the last digest alone, and still resume.
import type { OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { digestOf } from '../../values/identity.js';

const [ATTEMPT, ASK, SENT, ARGUMENTS] = [8, 16, 24, 32];

/** What an approval is given for. */
export interface Subject {
  readonly toolName: string;
  /** The arguments as JSON. They bind what the decoded values don't show, such as an instance's private fields. */
  readonly sent: unknown;
  readonly args: Arguments;
  readonly asks?: readonly string[] | undefined;
}

/** The id of a new request for approval. */
export function approvalIdFor(call: Pick<OpenCall, 'idempotencyKey' | 'runId' | 'sequence'>, subject: Subject): string {
  const { toolName, sent, args, asks = [] } = subject;
  const attempt = digestOf([call.runId, call.sequence], ATTEMPT) + asks.map((ask) => digestOf(ask, ASK)).join('');
  return `${call.idempotencyKey}.${attempt}${digestOf(sent, SENT)}${digestOf([toolName, args], ARGUMENTS)}`;
}

/** The same id, for a record that a replay has rewritten. A part of it that did not cover `was` stays as it is. */
export function rebound(approvalId: string, was: Subject, now: Subject): string {
  const digestsOf = ({ toolName, sent, args, asks = [] }: Subject): string[] => [
    digestOf([toolName, args], ARGUMENTS),
    digestOf(sent, SENT),
    ...asks.map((ask) => digestOf(ask, ASK)),
  ];
  const fresh = digestsOf(now);
  return digestsOf(was).reduce((id, digest, index) => id.replace(digest, fresh[index] ?? digest), approvalId);
}

/** The idempotency key of the call that an approval was asked for. */
export function idempotencyKeyOf(approvalId: string): string {
  return approvalId.slice(0, approvalId.lastIndexOf('.'));
}

/** The part of an id that tells its request from all others. The keys of the calls behind it are made from this. */
export function attemptOf(approvalId: string): string {
  return bindsSent(approvalId) ? approvalId.slice(0, -SENT - ARGUMENTS) : idempotencyKeyOf(approvalId);
}

/** Whether an id has a digest of what was sent. */
export function bindsSent(approvalId: string): boolean {
  return approvalId.length - approvalId.lastIndexOf('.') - 1 >= ATTEMPT + SENT + ARGUMENTS;
}

/** Whether an approval was asked for with this JSON. */
export function coversSent(approvalId: string, sent: unknown): boolean {
  return approvalId.slice(-SENT - ARGUMENTS, -ARGUMENTS) === digestOf(sent, SENT);
}

/** Whether the approver was shown each of these asks. */
export function coversAsks(approvalId: string, asks: readonly string[] = []): boolean {
  const shown = approvalId.slice(approvalId.lastIndexOf('.') + 1 + ATTEMPT, -SENT - ARGUMENTS);
  return asks.every((ask) => shown.includes(digestOf(ask, ASK)));
}

/** Whether an approval was asked for with these values, as far as they can be seen. */
export function coversArguments(approvalId: string, toolName: string, args: unknown): boolean {
  return approvalId.endsWith(digestOf([toolName, args], ARGUMENTS));
}
