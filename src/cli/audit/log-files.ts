// Finds the logs that the command line names, and turns a log's bytes into text.
import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

const LOG_NAME = /\.(?:json|jsonl|ndjson)(?:\.gz)?$/i;

/** The JSON and JSONL files below a folder, in order. Hidden folders and node_modules are left out. */
export function* logsIn(folder: string): Generator<string> {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const entry of entries) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) yield* logsIn(join(folder, entry.name));
    else if (LOG_NAME.test(entry.name)) yield join(folder, entry.name);
  }
}

/** Whether a path is a folder. One that can't be looked at is none, and reading it will say why. */
export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Takes the first pieces of a stream until they are `enough`, and gives them with the whole stream. */
export async function peek<Piece>(
  stream: AsyncIterable<Piece>,
  enough: (head: readonly Piece[]) => boolean,
): Promise<[head: readonly Piece[], all: AsyncGenerator<Piece>]> {
  const iterator = stream[Symbol.asyncIterator]();
  const head: Piece[] = [];
  // What was read before a failure still counts, so the failure waits its turn.
  let failure: { readonly error: unknown } | undefined;
  try {
    for (let next = await iterator.next(); !next.done; next = await iterator.next()) {
      head.push(next.value);
      if (enough(head)) break;
    }
  } catch (error) {
    failure = { error };
  }
  async function* all(): AsyncGenerator<Piece> {
    try {
      yield* head;
      if (failure) throw failure.error;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head, all()];
}

async function opening(bytes: AsyncIterable<Buffer>): Promise<[Buffer, AsyncGenerator<Buffer>]> {
  const [head, all] = await peek(bytes, (pieces) => Buffer.concat(pieces).length >= 16);
  return [Buffer.concat(head).subarray(0, 16), all];
}

async function* decoded(bytes: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const [start, all] = await opening(bytes);
  const decoder = new TextDecoder(getBOMEncoding(start) ?? 'utf-8');
  let endedInReturn = false;
  for await (const piece of all) {
    const text = decoder.decode(piece, { stream: true });
    yield text.slice(Number(endedInReturn && text[0] === '\n')).replace(/\r\n?/g, '\n');
    endedInReturn = text.endsWith('\r');
  }
}

/** A file's text in pieces, unzipped if need be, with `\n` for each line's end. Undefined for a SQLite file. */
export async function textOfFile(path: string): Promise<AsyncIterable<string> | undefined> {
  const file = createReadStream(path);
  const [start, bytes] = await opening(file);
  if (start.toString('latin1') === 'SQLite format 3\0') return void file.destroy();
  // The pipeline's failures reach the reader of its last stream.
  return decoded(start[0] === 0x1f && start[1] === 0x8b ? pipeline(bytes, createGunzip(), () => {}) : bytes);
}
