// The tools that a provider's package defines: which models take them, and in what form their results go back.
import type { ToolOutput } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import type { JsonValue } from '../../values/json-value.js';
import { tryJson } from '../model/wire.js';
import { familyOf, isChatApi, type ModelIdentity } from './model-family.js';

/** Whose tools a package takes, by its provider id. Anthropic comes before Google: on Vertex its id names both. */
const MAKERS: readonly (readonly [RegExp, string])[] = [
  [/^xai\./, 'xai'],
  [/^deepseek\./, 'deepseek'],
  [/^groq\./, 'groq'],
  [/^mistral\./, 'mistral'],
  [/^openrouter/, 'openrouter'],
  [/\.responses$/, 'openai'],
  [/anthropic|\.messages$/, 'anthropic'],
  [/^google\.(?:vertex|generative-ai|interactions)/, 'google'],
];

/**
 * Whether a model supports the provider-defined tool with this id. We can't leave that to packages: some silently drop
 * another provider's tool, and Google's drops all other tools with it. An unknown package is given the tool.
 */
export function takesProviderTool(model: ModelIdentity, id: string): boolean {
  const { provider, modelId } = model;
  const [maker] = id.split('.');
  if (provider === 'gateway') return maker === 'gateway' || modelId.startsWith(`${maker}/`);
  if (provider === 'amazon-bedrock') return maker === 'anthropic' && familyOf(model) === 'anthropic';
  const known = MAKERS.find(([sign]) => sign.test(provider))?.[1];
  if (known) return known === maker;
  return !isChatApi(model) || (maker !== 'openai' && provider.startsWith(`${maker}.`));
}

/**
 * Packages map a tool's key to the provider's name and back. These tools, which we run, need the exact name instead.
 */
const FIXED_NAMES: readonly (readonly [RegExp, string])[] = [
  [/^anthropic\.bash_/, 'bash'],
  [/^anthropic\.text_editor_(?:20241022|20250124)/, 'str_replace_editor'],
  [/^anthropic\.text_editor_/, 'str_replace_based_edit_tool'],
  [/^anthropic\.computer_/, 'computer'],
  [/^anthropic\.memory_/, 'memory'],
  [/^openai\.apply_patch$/, 'apply_patch'],
];

/** The name under which its package must be given a provider's tool. */
export function nameForPackage(name: string, id: string): string {
  return FIXED_NAMES.find(([sign]) => sign.test(id))?.[1] ?? name;
}

/** The warning for a request that omits an unsupported tool. */
export function leftOutWarning(name: string, id: string): CompletionWarning {
  return {
    type: 'unsupported',
    feature: `tool ${name}`,
    message: `The tool "${name}" (${id}) was left out, since this model can't take it.`,
  };
}

/** OpenAI accepts these tools' results only in a fixed JSON form. Each function wraps plain text in that form. */
const RESULT_FORMS: Readonly<Record<string, (text: string, failed: boolean) => JsonValue | undefined>> = {
  'openai.shell': (text, failed) => ({
    output: [
      { stdout: failed ? '' : text, stderr: failed ? text : '', outcome: { type: 'exit', exitCode: failed ? 1 : 0 } },
    ],
  }),
  'openai.local_shell': (output) => ({ output }),
  'openai.apply_patch': (output, failed) => ({ status: failed ? 'failed' : 'completed', output }),
  'openai.computer': () => undefined,
  'openai.tool_search': () => undefined,
};

/** A result of the provider's tool with this id, as its package needs it. A refusal or a shortened result is text. */
export function resultForProvider(id: string, output: ToolOutput): ToolOutput {
  const form = Object.hasOwn(RESULT_FORMS, id) && RESULT_FORMS[id];
  if (!form || (output.type !== 'text' && output.type !== 'error-text')) return output;
  const parsed = output.type === 'text' ? (tryJson(output.value) as JsonValue | undefined) : undefined;
  const value = typeof parsed === 'object' ? parsed : form(output.value, output.type !== 'text');
  return value === undefined ? output : { type: 'json', value };
}
