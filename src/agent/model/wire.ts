/** A call as it appears in the provider's response, before any package has parsed it. */
export interface WireCall {
  readonly id: string;
  readonly name: string;
  text: string;
  /** Its arguments, if they came as an object where the API has text. */
  object?: object;
  /** The provider marked this very call as incomplete. */
  readonly incomplete?: boolean;
}

type Fields = Readonly<Record<string, unknown>>;

const NO_FIELDS: Fields = {};

/** The fields of a value from outside, which may be anything. */
export const fieldsOf = (value: unknown): Fields =>
  typeof value === 'object' && value !== null ? (value as Fields) : NO_FIELDS;

const wordOf = (value: unknown): string | undefined => (typeof value === 'string' && value ? value : undefined);

function addArguments(call: WireCall, written: unknown): void {
  if (typeof written === 'string') call.text += written;
  else if (typeof written === 'object' && written !== null) call.object = written;
}

/**
 * What the provider sent, read from a response body or a stream's raw events. We compare the provider package's version
 * of the reply with this. It reads only the APIs that send arguments as text.
 */
export class Wire {
  /** The API whose form was recognised. */
  format: 'chat' | 'responses' | 'anthropic' | undefined;
  readonly calls: WireCall[] = [];
  /** The provider's raw finish reason. */
  finish: string | undefined;
  /** The raw finish reason of the provider behind a router, which the router may have replaced. */
  upstreamFinish: string | undefined;
  /** An error that came as an event. */
  error: unknown;
  readonly #open = new Map<unknown, WireCall>();

  constructor(body?: unknown) {
    if (body !== undefined) this.see(body);
  }

  /** Some call's `arguments` were an object, where the API has text. */
  get objectArguments(): boolean {
    return this.calls.some((call) => call.object !== undefined);
  }

  /** Reads a whole body, or one event. */
  see(raw: unknown): void {
    const event = fieldsOf(raw);
    if (event.error) this.error = event;
    if (Array.isArray(event.choices)) this.#seeChoice(fieldsOf(event.choices[0]));
    else if (Array.isArray(event.output) || event.object === 'response') {
      for (const item of Array.isArray(event.output) ? event.output : []) this.#seeItem(fieldsOf(item));
      this.#seeStatus(event);
    } else if (event.type === 'response.output_item.done') this.#seeItem(fieldsOf(event.item));
    else if (event.type === 'content_block_start' || event.type === 'content_block_delta') this.#seeBlock(event);
    else if (event.response && /^response\.(?:completed|done|incomplete|failed)$/.test(String(event.type)))
      this.#seeStatus(fieldsOf(event.response));
  }

  #seeChoice(choice: Fields): void {
    this.format = 'chat';
    this.finish = wordOf(choice.finish_reason) ?? this.finish;
    this.upstreamFinish = wordOf(choice.native_finish_reason) ?? this.upstreamFinish;
    const { tool_calls: pieces } = fieldsOf(choice.delta ?? choice.message);
    if (!Array.isArray(pieces)) return;
    for (const piece of pieces) {
      const { index, id, function: written } = fieldsOf(piece);
      const name = wordOf(fieldsOf(written).name);
      let call = choice.delta ? (index == null ? this.calls.at(-1) : this.#open.get(index)) : undefined;
      // Some hosts give every call the index 0, and others repeat the id and the name on each piece.
      if (!call || (name && (name !== call.name || (wordOf(id) ?? call.id) !== call.id)))
        call = this.#start(index, id, name);
      addArguments(call, fieldsOf(written).arguments);
    }
  }

  #seeItem({ type, call_id, name, arguments: written, status }: Fields): void {
    if (type !== 'function_call') return;
    const incomplete = status === 'incomplete';
    const call = { id: wordOf(call_id) ?? '', name: wordOf(name) ?? '', text: '', incomplete };
    addArguments(call, written);
    this.calls.push(call);
  }

  #seeStatus({ status, incomplete_details }: Fields): void {
    this.format = 'responses';
    this.finish = wordOf(fieldsOf(incomplete_details).reason) ?? wordOf(status);
  }

  #seeBlock({ index, content_block, delta }: Fields): void {
    this.format = 'anthropic';
    const { type, id, name } = fieldsOf(content_block);
    if (type === 'tool_use') this.#start(index, id, name);
    else if (content_block) this.#open.delete(index);
    const call = this.#open.get(index);
    if (call) call.text += wordOf(fieldsOf(delta).partial_json) ?? '';
  }

  #start(index: unknown, id: unknown, name: unknown): WireCall {
    const call = { id: wordOf(id) ?? '', name: wordOf(name) ?? '', text: '' };
    this.calls.push(call);
    this.#open.set(index, call);
    return call;
  }
}

/** Parses JSON text, or returns undefined if it is not JSON. Numbers may be rounded. */
export function tryJson(text: unknown): unknown {
  try {
    return typeof text === 'string' ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
