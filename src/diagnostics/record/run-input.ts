// Each run of a chat has the whole chat so far as its input, so storing every input in full would take quadratic space.
// A saved run can instead store its input as a difference from an earlier run's, and build it when it is read.
import type { Message } from './messages.js';
import { messagesOf, type RequestLink } from './request-chain.js';

const INPUT = Symbol.for('onrecord.input');

interface HasInput {
  readonly inputMessages: readonly Message[];
}

/** Returns a run's input as the first link of its request chain. */
export function inputLinkOf(run: HasInput): RequestLink {
  return Reflect.get(run, INPUT) ?? { sequence: null, base: undefined, parts: run.inputMessages ?? [] };
}

/** Gives a run its input as a difference. Unless it is `enumerable`, copying the run's fields does not build it. */
export function linkInput<Run extends object>(run: Run, link: RequestLink, enumerable = false): Run & HasInput {
  return Object.defineProperties(run, {
    [INPUT]: { value: link },
    inputMessages: { enumerable, get: () => Object.freeze(messagesOf(link)) },
  }) as Run & HasInput;
}

/** Copies a linked input from a run's head to a snapshot, without building it. */
export function copyLinkedInput(head: HasInput, snapshot: object): void {
  if (INPUT in head) linkInput(snapshot, inputLinkOf(head), true);
}
