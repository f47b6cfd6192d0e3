// The episodes in files, folders and stores, one at a time.
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { type Episode, isEpisode, isMessage, parseEpisode, readEpisode } from '../../audit/episode.js';
import { openStore } from '../../store/store.js';
import { messageOf } from '../../values/errors.js';
import { isFolder, logsIn, textOfFile } from './log-files.js';
import { type Piece, piecesOf } from './split-json.js';

/** Where something is. A run in a store has no line, and neither has a problem with a whole file. */
export interface Place {
  readonly file: string;
  readonly line: number | null;
}

/** An episode, with the line that it starts on. */
export interface LoggedEpisode extends Place {
  readonly episode: Episode;
  /** The line of each message, where the file is a list of messages. */
  readonly messageLines?: readonly number[];
}

/** Input that could not be audited. */
export interface Problem extends Place {
  readonly problem: string;
}

type Read = LoggedEpisode | Problem;

const PAGE = 200;

function attempt(place: Place, read: () => Episode): Read {
  try {
    return { ...place, episode: read() };
  } catch (error) {
    return { ...place, problem: messageOf(error) };
  }
}

/** The messages of a file or a list that is one conversation. */
class LooseMessages {
  readonly #file: string;
  #messages: unknown[] = [];
  #lines: number[] = [];

  constructor(file: string) {
    this.#file = file;
  }

  add(message: unknown, line: number): void {
    this.#messages.push(message);
    this.#lines.push(line);
  }

  /** Reads those so far as an episode. One that can't be read is a bad line, and the rest are still read. */
  take(): Read[] {
    const [file, messages, lines] = [this.#file, this.#messages, this.#lines];
    if (messages.length === 0) return [];
    [this.#messages, this.#lines] = [[], []];
    const problems: Problem[] = [];
    const onUnreadable = (problem: string, index: number): void =>
      void problems.push({ file, line: lines[index] ?? null, problem: `This message ${problem}.` });
    const read = attempt({ file, line: lines[0] ?? null }, () =>
      readEpisode(messages, { agentName: basename(file), onUnreadable }),
    );
    return problems.length === messages.length ? problems : [...problems, { ...read, messageLines: lines }];
  }
}

function* readPiece({ text, line }: Piece, file: string, loose: LooseMessages): Generator<Read> {
  let value: unknown;
  try {
    value = parseEpisode(text);
  } catch (error) {
    return yield { file, line, problem: messageOf(error) };
  }
  if (isMessage(value)) return loose.add(value, line);
  const isListOfEpisodes = Array.isArray(value) && value.length > 0 && value.every(isEpisode);
  for (const each of isListOfEpisodes ? (value as unknown[]) : [value])
    yield attempt({ file, line }, () => readEpisode(each, { agentName: basename(file) }));
}

/** The top-level runs of a store, newest first. */
async function* readStore(file: string): AsyncGenerator<Read> {
  const store = openStore(file, { readOnly: true });
  try {
    for (let page = store.list({ limit: PAGE }); page.length > 0; ) {
      for (const { runId } of page)
        yield attempt({ file, line: null }, () => ({
          ...readEpisode(store.get(runId)),
          findRun: (id) => store.get(id),
        }));
      // The driver frees a query's memory only when the event loop turns.
      await setImmediate();
      page = store.list({ limit: PAGE, after: page.at(-1)?.runId });
    }
  } finally {
    store.close();
  }
}

async function* readFile(file: string, isStore: boolean): AsyncGenerator<Read> {
  const loose = new LooseMessages(file);
  let list: number | undefined;
  try {
    const text = isStore ? undefined : await textOfFile(file);
    if (!text) return yield* readStore(file);
    for await (const piece of piecesOf(file, text)) {
      if (piece.list !== list) yield* loose.take();
      list = piece.list;
      yield* readPiece(piece, file, loose);
    }
  } catch (error) {
    const code = String((error as NodeJS.ErrnoException).code);
    const cause = code.startsWith('Z_') ? `Its gzip data is cut off or damaged: ${messageOf(error)}` : messageOf(error);
    yield { file, line: null, problem: code === 'ENOENT' ? 'There is no such file.' : cause };
  }
  yield* loose.take();
}

/** Reads a file, a store, or the logs in a folder. It never throws: what it can't read is a `Problem`. */
export async function* readLogs(path: string, isStore: boolean): AsyncGenerator<Read> {
  let isEmpty = true;
  try {
    for (const file of !isStore && isFolder(path) ? logsIn(path) : [path]) {
      for await (const read of readFile(file, isStore)) {
        isEmpty = false;
        yield read;
      }
    }
    if (isEmpty)
      yield {
        file: path,
        line: null,
        problem:
          'It holds no episodes. Pass a log file, a folder with .json, .jsonl or .ndjson files, or a store that has runs.',
      };
  } catch (error) {
    yield { file: path, line: null, problem: messageOf(error) };
  }
}
