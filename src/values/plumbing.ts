// "Plumbing" means sockets, streams, requests and the like. They hold no useful data, and often hold credentials.
// Printing and saving both use this file to decide what to keep, so that the model and the record get the same.
import { classOf, peek } from './read-safely.js';
import { type ObjectKind, tagOf } from './value-kind.js';

/** What is kept of such an object: only a name, or for an HTTP response a few fields. */
export type Plumbing = ({ readonly name: string } | { readonly fields: object }) & {
  /** The settings and headers that were left out, from which a redaction rule can still learn a secret. */
  readonly leftOut?: unknown;
};

const NOT_READ = '[Body not read]';

const isFunction = (value: unknown): boolean => typeof value === 'function';
const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isEmitter = (value: object): boolean => Object.hasOwn(value, '_events') && isFunction(peek(value, 'emit'));

/** It looks for functions and classes, so that JSON data with the same keys is never mistaken for a config. */
function isAxiosConfig(value: unknown): value is object {
  if (!isObject(value) || !Object.hasOwn(value, 'transformRequest')) return false;
  const hooks = ['transformRequest', 'transformResponse', 'validateStatus'].flatMap((key) => peek(value, key));
  return hooks.some(isFunction) || tagOf(Object(peek(value, 'headers'))) === 'AxiosHeaders';
}

/** A field that a client has put on a response. Inherited ones, such as fetch's `body`, are streams and methods. */
function ownField(response: object, keys: readonly string[]): unknown {
  const key = keys.find((each) => Object.hasOwn(response, each) && peek(response, each) !== undefined);
  return key === undefined ? NOT_READ : peek(response, key);
}

/** The response of `fetch` or `node:http`, or of a client that builds on one. */
function responseIn(value: object): Plumbing | undefined {
  const isFetched = tagOf(value) === 'Response';
  const status = peek(value, isFetched ? 'status' : 'statusCode');
  const headers = peek(value, 'headers');
  if (typeof status !== 'number' || !isObject(headers)) return undefined;
  const statusText = peek(value, isFetched ? 'statusText' : 'statusMessage') ?? '';
  const data = isFetched && peek(value, 'body') === null ? null : ownField(value, ['data', 'body']);
  return { fields: { status, statusText, data }, leftOut: [headers, peek(value, 'config')] };
}

/** Whether an object is a response of `fetch` or `node:http`. */
export function isResponse(value: object): boolean {
  return responseIn(value) !== undefined;
}

function axiosPart(value: object): Plumbing | undefined {
  if (isAxiosConfig(value)) return { name: 'Request', leftOut: value };
  if (!Object.hasOwn(value, 'config') || !Object.hasOwn(value, 'status') || !isAxiosConfig(peek(value, 'config')))
    return undefined;
  // Whatever else is here was added by the tool, as in `{ ...response, orderId }`.
  const { config, headers, request: _request, duration: _duration, ...fields } = value as Record<string, unknown>;
  return { fields, leftOut: [headers, config] };
}

/** What to keep of a socket, a stream, a request, a response and the like. Undefined for any other object. */
export function plumbingIn(value: object, kind: ObjectKind): Plumbing | undefined {
  if (kind !== 'plain' && kind !== 'instance') return undefined;
  if (isEmitter(value)) {
    // A stream's `toJSON` is for debugging, and gives the request's headers. On any other emitter it names the data.
    if (isFunction(peek(value, 'toJSON')) && !isFunction(peek(value, 'pipe'))) return undefined;
    return responseIn(value) ?? { name: classOf(value) };
  }
  if (kind === 'plain') return axiosPart(value);
  const tag = tagOf(value);
  if (tag === 'Response') return responseIn(value) ?? { name: tag };
  // A timer is linked to all the others of its length, with their arguments.
  return tag === 'Request' || Object.hasOwn(value, '_onTimeout') ? { name: classOf(value) } : undefined;
}

/** Whether a field of an error is the request that failed, under the names that HTTP clients give it. */
export function isFailedRequest(key: string, value: unknown): value is object {
  if (key !== 'config' && key !== 'options' && key !== 'request') return false;
  return isObject(peek(value, 'headers')) && (peek(value, 'method') ?? peek(value, 'url')) !== undefined;
}
