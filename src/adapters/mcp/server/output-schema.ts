import type { JsonSchema } from '../../../arguments/schemas/json-schema.js';
import { normalizeSchema } from '../../../arguments/schemas/normalize-schema.js';
import { linearValidator } from '../../../arguments/schemas/validate-linearly.js';
import type { JsonValue } from '../../../values/json-value.js';
import { shorten } from '../../../values/shorten.js';

/** What a tool is listed as returning. The protocol demands that its results conform, and clients throw if they don't. */
export class OutputSchema {
  readonly schema: JsonSchema;
  readonly #toolName: string;
  #validate: ReturnType<typeof linearValidator> | undefined;
  #hasWarned = false;

  constructor(toolName: string, schema: JsonSchema) {
    this.#toolName = toolName;
    this.schema = schema;
  }

  /** Where and how a result does not conform. Undefined if it does, or if that can't be told here. */
  problemWith(result: JsonValue): string | undefined {
    try {
      if (!this.#validate) {
        const { $defs, ...rule } = normalizeSchema(this.schema);
        this.#validate = linearValidator(rule, $defs);
      }
      const errors = this.#validate(result);
      const detail = errors.findLast(({ keyword }) => keyword !== 'false') ?? errors[0];
      if (!detail) return undefined;
      const place = detail.instanceLocation === '#' ? '' : `At ${decodeURI(detail.instanceLocation.slice(1))}: `;
      return shorten(place + detail.error, 300);
    } catch {
      return undefined;
    }
  }

  /** Words for the model about a result that does not conform. The first time, the developer is warned too. */
  misfit(problem: string): string {
    if (!this.#hasWarned) {
      const message = `A result of "${this.#toolName}" does not fit its output schema, so clients get it with isError.`;
      process.emitWarning(
        `${message} Make the tool's result match its \`returns\` option, or remove that option.`,
        'OnrecordMcpWarning',
      );
    }
    this.#hasWarned = true;
    return `what it returned does not fit the tool's output schema. ${problem}`;
  }
}
