import type { Attributes } from '@opentelemetry/api';
import { saveField } from '../diagnostics/record/entries.js';
import {
  CALL_FIELDS,
  COMPLETION_FIELDS,
  type FieldTable,
  mapFields,
  RUN_FIELDS,
} from '../diagnostics/record/fields.js';
import { fileOf } from '../diagnostics/record/files.js';
import { type Message, type MessagePart, partsOf, type ToolOutput } from '../diagnostics/record/messages.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from '../diagnostics/record/types.js';
import type { Redactor } from '../redaction/redaction.js';
import { describeParts } from '../tools/content.js';
import type { JsonValue } from '../values/json-value.js';
import { toPlainJson } from '../values/plain-json.js';
import { ATTRIBUTE, finishReasonName } from './conventions.js';

function responseOf(output: ToolOutput): JsonValue {
  if (output.type === 'content') return describeParts(output.value);
  return output.type === 'execution-denied' ? (output.reason ?? 'Denied.') : output.value;
}

/**
 * Formats what users, models and tools said for the GenAI conventions, and redacts it. An instance exists only with
 * `content: true`, and such text reaches a span only through this class.
 */
export class Content {
  readonly #redactor: Redactor;

  constructor(redactor: Redactor) {
    this.#redactor = redactor;
  }

  text(text: string): string {
    return this.#redactor.text(text);
  }

  ofRun(run: RunDiagnostics): Attributes {
    const { inputMessages, outputResponse } = run;
    const answer: Message | null = outputResponse === null ? null : { role: 'assistant', content: outputResponse };
    return this.#within(run, RUN_FIELDS, () => this.#exchange(inputMessages, answer, 'stop'));
  }

  ofCompletion(completion: ChatCompletionDiagnostics): Attributes {
    const { requestMessages, response, finishReason, succeeded } = completion;
    const reason = succeeded ? (finishReason ?? 'stop') : 'error';
    return this.#within(completion, COMPLETION_FIELDS, () => this.#exchange(requestMessages, response, reason));
  }

  ofCall(call: ToolCallDiagnostics): Attributes {
    return this.#within(call, CALL_FIELDS, () => ({
      [ATTRIBUTE.toolArguments]: call.arguments
        ? JSON.stringify(this.#json(call.arguments))
        : this.text(call.rawArguments),
      [ATTRIBUTE.toolResult]: call.succeeded ? this.text(call.resultText) : undefined,
      [ATTRIBUTE.reason]: call.check?.reason ? this.text(call.check.reason) : undefined,
    }));
  }

  /**
   * Shows the redactor the whole entry first. A secret field may be in a part that is not exported, such as an error,
   * while its echo is in a part that is.
   */
  #within(entry: object, table: FieldTable, describe: () => Attributes): Attributes {
    const redactor = this.#redactor;
    const json = redactor.remembers ? mapFields<object>(entry, table, saveField) : {};
    return redactor.together(() => {
      redactor.entry(json, table);
      return describe();
    });
  }

  #json(value: unknown): JsonValue {
    return this.#redactor.json(toPlainJson(value));
  }

  #exchange(input: readonly Message[], output: Message | null, finishReason: string): Attributes {
    const reply = output && { ...this.#message(output), finish_reason: finishReasonName(finishReason) };
    return {
      [ATTRIBUTE.inputMessages]:
        input.length > 0 ? JSON.stringify(input.map((each) => this.#message(each))) : undefined,
      [ATTRIBUTE.outputMessages]: reply ? JSON.stringify([reply]) : undefined,
    };
  }

  #message(message: Message): object {
    return { role: message.role, parts: partsOf(message).map((part) => this.#part(part)) };
  }

  #part(part: MessagePart): object {
    switch (part.type) {
      case 'text':
      case 'reasoning':
        return { type: part.type, content: this.text(part.text) };
      case 'tool-call':
        return {
          type: 'tool_call',
          id: part.toolCallId,
          name: this.text(part.toolName),
          arguments: this.#json(part.input),
        };
      case 'tool-result':
        return { type: 'tool_call_response', id: part.toolCallId, response: this.#json(responseOf(part.output)) };
      case 'image':
      case 'file': {
        // A file's bytes stay out: they would be sent again with every step, and no text rule can redact them.
        const inHand = typeof (part.type === 'image' ? part.image : part.data) === 'string';
        const { url, mediaType = 'application/octet-stream' } = inHand ? fileOf(part) : { ...part, url: undefined };
        const file = { modality: mediaType.split('/')[0], mime_type: mediaType };
        return url === undefined
          ? { type: 'blob', ...file, content: '' }
          : { type: 'uri', ...file, uri: this.text(url) };
      }
      default:
        return { type: part.type };
    }
  }
}
