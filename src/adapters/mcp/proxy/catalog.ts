import type { TextUnwrapper } from '../../../arguments/unwrap-text.js';
import type { OfferedTool } from '../../../diagnostics/record/run-log.js';
import { specFrom } from '../../../tools/define-tool.js';
import type { ToolSpec } from '../../../tools/spec.js';
import { readListedSchema } from '../listed-schema.js';
import { readRemoteSchema } from '../remote-schema.js';
import type { LooseMessage } from '../wire/json-rpc.js';

const MAX_PAGES = 1000;
const MAX_RESTARTS = 3;

/** Asks the server for a page of its tools. Gives nothing for an error or no answer. */
export type AskForPage = (cursor: string | undefined) => Promise<LooseMessage['result']>;

interface Entry {
  readonly inputSchema: unknown;
  readonly readOnly: boolean;
  readonly expiresAt: number;
  /** Set on first use. Null if the schema has no one reading. */
  unwrap?: TextUnwrapper | null;
  /** Set on first use. */
  spec?: ToolSpec;
}

/** What the proxy knows of the server's tools. */
export class Catalog {
  /** Counts the changes of the list, so that an answer from before one is not taken for the present. */
  version = 0;
  readonly #entries = new Map<string, Entry>();
  readonly #log: (text: string) => void;
  readonly #onListed: () => void;

  /** @param onListed Is called after the last page of a list. */
  constructor(log: (text: string) => void, onListed: () => void) {
    this.#log = log;
    this.#onListed = onListed;
  }

  /** The tools, as checks know them. */
  get offered(): ReadonlyMap<string, OfferedTool> {
    const offered = ([name, { readOnly, inputSchema }]: [string, Entry]): [string, OfferedTool] => [
      name,
      { declaredName: name, readOnly, schema: readListedSchema(inputSchema).schema },
    ];
    return new Map([...this.#entries].map(offered));
  }

  /** Whether a tool is listed with `readOnlyHint`. */
  isRead(name: string): boolean {
    return this.#entries.get(name)?.readOnly ?? false;
  }

  /** A tool as a check meets it. One that is not listed, or whose schema can't be read, takes any object. */
  specFor(name: string): ToolSpec {
    const entry = this.#entries.get(name);
    if (entry?.spec) return entry.spec;
    const { schema } = readRemoteSchema(readListedSchema(entry?.inputSchema).schema ?? {});
    const spec = specFrom({ name, parameters: schema, execute: () => undefined });
    if (entry) entry.spec = spec;
    return spec;
  }

  /** Whether a tool's schema is known and still holds. */
  has(name: string): boolean {
    return (this.#entries.get(name)?.expiresAt ?? 0) > performance.now();
  }

  /** The unwrapper for the schema last seen. */
  unwrapperFor(name: string): TextUnwrapper | undefined {
    const entry = this.#entries.get(name);
    if (entry && entry.unwrap === undefined) entry.unwrap = this.#read(name, entry.inputSchema);
    return entry?.unwrap ?? undefined;
  }

  #read(name: string, inputSchema: unknown): TextUnwrapper | null {
    const listed = readListedSchema(inputSchema);
    if (!listed.schema) {
      this.#log(`${name}: its calls are passed on as sent. ${listed.problem}`);
      return null;
    }
    const { unwrap, problem } = readRemoteSchema(listed.schema);
    if (problem) this.#log(`${name}: part of its schema is ignored. ${problem}`);
    return unwrap;
  }

  /** Forgets every schema, because the list has changed. */
  clear(): void {
    this.version++;
    this.#entries.clear();
  }

  /** Takes in a page that was asked for at `version`. */
  learn(page: LooseMessage['result'], version: number): void {
    if (version !== this.version || !Array.isArray(page?.tools)) return;
    // From revision 2026-07-28 on, a server says how long its list holds, and tells only subscribers of a change.
    const expiresAt = typeof page.ttlMs === 'number' ? performance.now() + page.ttlMs : Number.POSITIVE_INFINITY;
    for (const tool of page.tools) {
      if (typeof tool?.name !== 'string') continue;
      const readOnly = tool.annotations?.readOnlyHint === true;
      this.#entries.set(tool.name, { inputSchema: tool.inputSchema, readOnly, expiresAt });
    }
    if (typeof page.nextCursor !== 'string') this.#onListed();
  }

  /** Reads the whole list anew. False if the server did not give it. */
  async reload(ask: AskForPage): Promise<boolean> {
    for (let restarts = 0; restarts <= MAX_RESTARTS; restarts++) {
      const { version } = this;
      const cursors = new Set<string | undefined>();
      this.#entries.clear();
      for (let cursor: string | undefined; !cursors.has(cursor) && cursors.size < MAX_PAGES; ) {
        cursors.add(cursor);
        const page = await ask(cursor);
        if (!page) return false;
        this.learn(page, version);
        cursor = typeof page.nextCursor === 'string' ? page.nextCursor : undefined;
      }
      if (version === this.version) return true;
    }
    return false;
  }
}
