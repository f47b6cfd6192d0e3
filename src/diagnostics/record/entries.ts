import type { JsonValue } from '../../values/json-value.js';
import { toPlainJson } from '../../values/plain-json.js';
import { hidingNothing, saveValue } from '../../values/saved-value.js';
import { CALL_FIELDS, COMPLETION_FIELDS, type FieldMap, mapFields, type ValueKeys } from './fields.js';
import type { Message } from './messages.js';
import { messagesOf, type RequestLink, type RequestPart } from './request-chain.js';
import type { ChatCompletionDiagnostics, PendingApproval, ToolCallDiagnostics } from './types.js';

type CallValueKey = ValueKeys<typeof CALL_FIELDS>;
type CompletionFields = Omit<ChatCompletionDiagnostics, 'requestMessages'>;

/** A tool call in the record's JSON form. A value that is undefined is left out. */
export type ToolCallJson = Omit<ToolCallDiagnostics, CallValueKey> & { [Key in CallValueKey]?: JsonValue };

/** A completion in the record's JSON form. */
export type CompletionJson = Omit<CompletionFields, 'error'> & {
  error?: JsonValue;
  /** Its difference from the request of the completion with the sequence `base`, or from the run's input. */
  requestMessages: { base: number | null; parts: readonly RequestPart[] };
};

const REQUEST = Symbol.for('onrecord.request');
/** This is `util.inspect.custom`. Importing `node:util` for it would load all of that module's optional parts. */
const INSPECT = Symbol.for('nodejs.util.inspect.custom');

/** Makes `console.log` print an object's lazy fields as values, and not as getters. */
export const PRINT_AS_DATA: PropertyDescriptorMap = {
  [INSPECT]: {
    value(this: object): object {
      return { ...this };
    },
  },
};

const REQUEST_MESSAGES: PropertyDescriptor = {
  enumerable: true,
  get(this: ChatCompletionDiagnostics): readonly Message[] {
    return Object.freeze(messagesOf(requestOf(this)));
  },
};

const CALL_TO_JSON: PropertyDescriptor = {
  value: hidingNothing(function (this: ToolCallDiagnostics): ToolCallJson {
    return toolCallToJson(this);
  }),
};

/** The link that holds a completion's request. */
export function requestOf(completion: ChatCompletionDiagnostics): RequestLink {
  return Reflect.get(completion, REQUEST);
}

/** Turns `fields` into the frozen record of a completion. */
export function completionEntry(fields: CompletionFields, request: RequestLink): ChatCompletionDiagnostics {
  Object.defineProperty(fields, 'requestMessages', REQUEST_MESSAGES);
  Object.defineProperty(fields, REQUEST, { value: request });
  Object.defineProperty(fields, INSPECT, PRINT_AS_DATA[INSPECT] as PropertyDescriptor);
  return Object.freeze(fields) as ChatCompletionDiagnostics;
}

/** Turns `fields` into the frozen record of a call. `JSON.stringify` works on it, whatever values it holds. */
export function toolCallEntry(fields: ToolCallDiagnostics): ToolCallDiagnostics {
  return Object.freeze(Object.defineProperty(fields, 'toJSON', CALL_TO_JSON));
}

/** Turns `fields` into a frozen request for approval. `JSON.stringify` gives its arguments as plain JSON, to show someone. */
export function pendingEntry(fields: PendingApproval): PendingApproval {
  return Object.freeze(
    Object.defineProperty(fields, 'toJSON', { value: hidingNothing(() => toPlainJson({ ...fields })) }),
  );
}

/** A field in the record's JSON form. */
export const saveField: FieldMap = (value, kind) => (kind === 'value' || kind === 'result' ? saveValue(value) : value);

/** A call in the record's JSON form. */
export function toolCallToJson(call: ToolCallDiagnostics): ToolCallJson {
  return mapFields(call, CALL_FIELDS, saveField);
}

/** A completion in the record's JSON form. Its size is that of what was new in the request. */
export function completionToJson(completion: ChatCompletionDiagnostics): CompletionJson {
  const { base, parts } = requestOf(completion);
  const json = mapFields<CompletionJson>(completion, COMPLETION_FIELDS, saveField);
  return { ...json, requestMessages: { base: base?.sequence ?? null, parts } };
}
