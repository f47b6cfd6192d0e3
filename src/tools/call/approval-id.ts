// An approval id ties a decision to one exact call. It is the call's idempotency key, a dot, and then digests of:
// 1. the attempt (the run's id and the call's sequence),
// 2. each check's `ask` that the approver is shown, if any,
// 3. the arguments as they were sent,
// 4. the tool's name and the arguments that will run.
// Saved messages hold these ids. Ids from the first release have only the last digest, and must still resume.
import type { OpenCall } from '../../diagnostics/live/open-call.js';
import type { Arguments } from '../../diagnostics/record/types.js';
import { digestOf } from '../../values/identity.js';

const [ATTEMPT, ASK, SENT, ARGUMENTS] = [8, 16, 24, 32];

/** What an approval is given for. */
export interface Subject {
  readonly toolName: string;
  /** The arguments as JSON. This covers what the decoded values don't show, such as an instance's private fields. */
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

/**
 * Updates an id for a call that a replay has rewritten from `was` to `now`. A digest that does not match `was` is kept.
 */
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

/**
 * Returns the part of an id that is unique to its request. The idempotency keys of the later calls are derived from it.
 */
export function attemptOf(approvalId: string): string {
  return bindsSent(approvalId) ? approvalId.slice(0, -SENT - ARGUMENTS) : idempotencyKeyOf(approvalId);
}

/** Whether an id has a digest of what was sent. */
export function bindsSent(approvalId: string): boolean {
  return approvalId.length - approvalId.lastIndexOf('.') - 1 >= ATTEMPT + SENT + ARGUMENTS;
}

/** Whether the approval was requested for this JSON. */
export function coversSent(approvalId: string, sent: unknown): boolean {
  return approvalId.slice(-SENT - ARGUMENTS, -ARGUMENTS) === digestOf(sent, SENT);
}

/** Whether the approver was shown each of these asks. */
export function coversAsks(approvalId: string, asks: readonly string[] = []): boolean {
  const shown = approvalId.slice(approvalId.lastIndexOf('.') + 1 + ATTEMPT, -SENT - ARGUMENTS);
  return asks.every((ask) => shown.includes(digestOf(ask, ASK)));
}

/** Whether the approval was requested for this tool and these values. Private fields are not compared. */
export function coversArguments(approvalId: string, toolName: string, args: unknown): boolean {
  return approvalId.endsWith(digestOf([toolName, args], ARGUMENTS));
}
