// All of an agent's tools for one model: functions in its dialect, and the tools that its provider defines.
import type { LanguageModelV4CallOptions, LanguageModelV4ProviderTool } from '@ai-sdk/provider';
import type { ToolOutput } from '../../diagnostics/record/messages.js';
import type { CompletionWarning } from '../../diagnostics/record/types.js';
import { type AnyTool, specOf } from '../../tools/spec.js';
import type { ModelIdentity } from './model-family.js';
import type { NameMap } from './names.js';
import { offerTools } from './offer.js';
import { leftOutWarning, nameForPackage, resultForProvider, takesProviderTool } from './provider-tools.js';

type SentTools = NonNullable<LanguageModelV4CallOptions['tools']>;

/** The tools of one of an agent's requests. */
export interface AgentOffer extends NameMap {
  readonly tools: SentTools;
  /** The names of the tools that this model does not support. `warnings` has a warning for each. */
  readonly leftOut: readonly string[];
  readonly warnings: readonly CompletionWarning[];
  /** A result of one of the tools, in the form that the provider takes. */
  resultOf(toolName: string, output: ToolOutput): ToolOutput;
}

/** @param strictTools Whether a tool with no setting of its own asks for strict mode. */
export function offerOf(model: ModelIdentity, tools: readonly AnyTool[], strictTools: boolean): AgentOffer {
  const functions = tools.filter((tool) => !specOf(tool).provider);
  const offer = offerTools(
    model,
    functions.map((tool) => {
      const { strict = strictTools, decoder } = specOf(tool);
      const { name, description, inputSchema } = tool;
      return { name, description, inputSchema, strict: strict && !decoder.nullDiffersFromAbsent };
    }),
  );
  const sent = offer.tools.map((tool, index) => ({
    ...tool,
    ...specOf(functions[index] as AnyTool).passedOn,
  })) as SentTools;
  const taken = new Map<string, LanguageModelV4ProviderTool>();
  const leftOut: string[] = [];
  const warnings: CompletionWarning[] = [];
  for (const { name, provider } of tools.map(specOf)) {
    if (!provider) continue;
    const { id, args } = provider;
    if (takesProviderTool(model, id)) {
      taken.set(name, { type: 'provider', name: nameForPackage(name, id), id: id as `${string}.${string}`, args });
    } else {
      leftOut.push(name);
      warnings.push(leftOutWarning(name, id));
    }
  }
  const ownNames = new Map([...taken].map(([own, { name }]) => [name, own]));
  return {
    tools: sent.concat([...taken.values()]),
    leftOut,
    warnings,
    providerName: (name) => taken.get(name)?.name ?? offer.providerName(name),
    toolName: (sentName) => ownNames.get(sentName) ?? offer.toolName(sentName),
    resultOf(name, output) {
      const id = taken.get(name)?.id;
      return id ? resultForProvider(id, output) : output;
    },
  };
}
