import type { LanguageModelV4FunctionTool } from '@ai-sdk/provider';
import type { JsonSchema } from '../../arguments/schemas/json-schema.js';
import { wellFormed } from '../../values/well-formed.js';
import { geminiSchema } from './gemini-schema.js';
import { anthropicSchema, neutralSchema } from './lenient-schema.js';
import { familyOf, type ModelFamily, type ModelIdentity } from './model-family.js';
import { mapNames, type NameMap } from './names.js';
import type { SchemaNode } from './schema-node.js';
import { anthropicStrict, basicStrict, openaiStrict, type StrictRules, strictSchema } from './strict-schema.js';

/** A tool as its author declared it. */
export interface OfferedTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonSchema;
  /** The tool opted in to strict mode, and null means the same to it as an absent key. */
  readonly strict: boolean;
}

/** The tools of one request in the provider's dialect. */
export interface Offer extends NameMap {
  /** Ready for `doGenerate` and `doStream`, of spec v3 and v4 alike. */
  readonly tools: LanguageModelV4FunctionTool[];
}

/** Caches a rewrite by schema. Tools are offered at every step, and their schemas never change. */
function remembered<T>(rewrite: (schema: SchemaNode, toolName: string) => T): (tool: OfferedTool) => T {
  const results = new WeakMap<object, T>();
  return ({ inputSchema, name }) => {
    const node = inputSchema as SchemaNode;
    if (!results.has(node)) results.set(node, rewrite(node, name));
    return results.get(node) as T;
  };
}

function forGemini(root: SchemaNode, toolName: string): SchemaNode {
  const { schema, tooLarge } = geminiSchema(root);
  if (tooLarge.length > 0) {
    const more = tooLarge.length > 3 ? ` and ${tooLarge.length - 3} more` : '';
    process.emitWarning(
      `The tool "${toolName}" has types that are too large for Gemini: ${tooLarge.slice(0, 3).join(', ')}${more}. ` +
        'Gemini is sent each type inline, with no $defs, so the model sees only the outer levels of these. Its calls are still validated in full. Give the tool a narrower type.',
      'OnrecordSchemaWarning',
    );
  }
  return schema;
}

const sendable = remembered((schema) => wellFormed(schema));
const neutral = remembered(neutralSchema);
const lenientSchemas: Readonly<Record<ModelFamily, (tool: OfferedTool) => SchemaNode>> = {
  openai: neutral,
  anthropic: remembered(anthropicSchema),
  gemini: remembered(forGemini),
  other: neutral,
};

const strictSchemas = new Map(
  [openaiStrict, basicStrict, anthropicStrict].map((rules) => [
    rules,
    remembered((schema) => strictSchema(schema, rules)),
  ]),
);

function strictRulesFor({ provider, modelId }: ModelIdentity, family: ModelFamily): StrictRules | undefined {
  if (family === 'anthropic') return anthropicStrict;
  if (family === 'openai')
    return provider.startsWith('azure') || modelId.startsWith('ft:') ? basicStrict : openaiStrict;
  // DeepSeek's package throws on a strict tool unless it has the beta endpoint, which the model does not reveal.
  const copiesOpenai = family === 'other' && /^(?!deepseek).*\.(?:chat|responses)$/.test(provider);
  return copiesOpenai ? basicStrict : undefined;
}

/** Each tool's strict schema, if it gets one. Where a request can hold only so many, earlier tools come first. */
function grantStrict(tools: readonly OfferedTool[], rules: StrictRules | undefined): (SchemaNode | undefined)[] {
  if (!rules) return [];
  const left = { tools: Infinity, optionals: Infinity, unions: Infinity, ...rules.perRequest };
  return tools.map((tool) => {
    const strict = tool.strict ? strictSchemas.get(rules)?.(tool) : undefined;
    if (!strict || left.tools < 1 || left.optionals < strict.size.optionals || left.unions < strict.size.unions) {
      return undefined;
    }
    left.tools -= 1;
    left.optionals -= strict.size.optionals;
    left.unions -= strict.size.unions;
    return strict.schema;
  });
}

/** The `strict` flag of a tool that has no strict schema. Some hosts refuse the field, so it is left out if it can be. */
function defaultStrict(
  { provider }: ModelIdentity,
  family: ModelFamily,
  tools: readonly OfferedTool[],
): boolean | undefined {
  // The Responses API makes a tool strict unless told not to, and the model then fills in every optional parameter.
  if (/^(?!deepseek).*\.responses$/.test(provider) || (family === 'openai' && !provider.endsWith('.chat')))
    return false;
  // Gemini's strict mode needs no schema of its own, but it covers the whole request.
  return (family === 'gemini' && tools.every((tool) => tool.strict)) || undefined;
}

/**
 * Converts tools to names and schemas that the model's provider accepts. A constraint that the provider does not
 * support moves into the description, and the tool's decoder still enforces it. A tool that strict mode can't express
 * is sent without strict mode.
 */
export function offerTools(model: ModelIdentity, tools: readonly OfferedTool[]): Offer {
  const family = familyOf(model);
  const names = mapNames(
    tools.map((tool) => tool.name),
    family === 'openai' || family === 'anthropic',
  );
  const granted = grantStrict(tools, strictRulesFor(model, family));
  const otherwise = defaultStrict(model, family, tools);
  return {
    ...names,
    tools: tools.map((tool, index) => {
      const strict = granted[index] ? true : otherwise;
      return {
        type: 'function',
        name: names.providerName(tool.name),
        // Bedrock refuses an empty description.
        ...(tool.description !== '' && { description: wellFormed(tool.description) }),
        inputSchema: sendable({
          ...tool,
          inputSchema: granted[index] ?? lenientSchemas[family](tool),
        }) as LanguageModelV4FunctionTool['inputSchema'],
        ...(strict !== undefined && { strict }),
      };
    }),
  };
}
