// Converts each form of an audit's input to a record.
import { reviveDiagnostics } from '../diagnostics/json/revive-record.js';
import { isSnapshot } from '../diagnostics/record/snapshot.js';
import type { RunDiagnostics } from '../diagnostics/record/types.js';
import { messageOf } from '../values/errors.js';
import type { RunFinder } from './models.js';
import { textOfContent } from './transcript/content-text.js';
import { type Fields, isFields, isSavedRecord, loggedText, parseLogged } from './transcript/logged-json.js';
import { fieldsOf, readMessage } from './transcript/read-message.js';
import { shown, Transcript, Unreadable } from './transcript/transcript.js';
import { recordOfTranscript } from './transcript/transcript-record.js';

/** One conversation from a log, or one run of ours. */
export interface Episode {
  readonly record: RunDiagnostics;
  /** For a transcript only: the index of the message that each completion or call is in, by sequence. */
  readonly messageIndexes?: readonly number[];
  /** What the log calls it. */
  readonly id?: string | undefined;
  /** For a run in a store: finds the store's other runs. */
  readonly findRun?: RunFinder;
  /** The tools that change nothing, if the log says. */
  readonly readOnly?: readonly string[] | undefined;
}

/** How a transcript is read. */
export interface EpisodeSettings {
  readonly agentName?: string;
  /** Is called for each unreadable message, which is then skipped. By default, an unreadable message throws. */
  readonly onUnreadable?: (problem: string, index: number) => void;
}

function refuse(problem: string, index: number): never {
  throw new TypeError(`The message at index ${index} ${problem}.`);
}

const isResponsesRequest = (value: Fields): boolean =>
  Array.isArray(value.input) && !('type' in value || 'role' in value);

/** The model's reply, where a log has the provider's response beside the request. */
function replyIn({ response }: Fields): readonly unknown[] {
  if (!isFields(response)) return [];
  const { choices, output, role } = response;
  if (Array.isArray(choices)) return choices.slice(0, 1).map((choice) => choice?.message);
  return Array.isArray(output) ? output : role === 'assistant' ? [response] : [];
}

/** Whether a value has the form of a whole episode. */
export function isEpisode(value: unknown): boolean {
  return (
    Array.isArray(value) ||
    isSavedRecord(value) ||
    (isFields(value) && ('messages' in value || isResponsesRequest(value)))
  );
}

/** Whether a value has the form of one message. */
export function isMessage(value: unknown): boolean {
  return isFields(value) && !isEpisode(value) && ('role' in value || 'type' in value);
}

function readMessages(holder: Fields, messages: readonly unknown[], settings: EpisodeSettings): Episode {
  const { agentName, onUnreadable = refuse } = settings;
  const readOnly = holder.readOnly ?? undefined;
  if (readOnly !== undefined && !(Array.isArray(readOnly) && readOnly.every((name) => typeof name === 'string')))
    throw new TypeError(`An episode's "readOnly" must be a list of tools' names, but it is ${shown(readOnly)}.`);
  const transcript = new Transcript();
  for (const system of [holder.system, holder.instructions])
    if (system) transcript.say('system', textOfContent(system));
  for (const [index, message] of messages.entries()) {
    try {
      readMessage(message, index, transcript);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      onUnreadable(error.message, index);
    }
  }
  const id = holder.id === undefined || holder.id === null ? undefined : loggedText(holder.id);
  const model = typeof holder.model === 'string' ? holder.model : undefined;
  return { ...recordOfTranscript(transcript.entries, { id, model, agentName }), id, readOnly };
}

/**
 * Parses the JSON of an episode or a message, with every digit.
 * @throws TypeError if it is not JSON.
 */
export function parseEpisode(text: string): unknown {
  try {
    return parseLogged(text);
  } catch (cause) {
    throw new TypeError(`This is not valid JSON: ${messageOf(cause)}`, { cause });
  }
}

/**
 * Reads a list of messages, an object that holds one, or a record of ours.
 * @throws TypeError for anything else, and for a message that it can't read.
 */
export function readEpisode(input: unknown, settings: EpisodeSettings = {}): Episode {
  if (Array.isArray(input)) return readMessages({}, input, settings);
  if (isSnapshot(input) || isSavedRecord(input)) return { record: reviveDiagnostics(input as object) };
  const messages = isFields(input) && (input.messages ?? (isResponsesRequest(input) && input.input));
  if (Array.isArray(messages))
    return readMessages(input as Fields, [...messages, ...replyIn(input as Fields)], settings);
  const found = isFields(input) ? `an object with the fields ${fieldsOf(input)}` : shown(input);
  throw new TypeError(`Expected a list of messages, an object with a list "messages", or a record, but got ${found}.`);
}
