// The tools that provider packages define: which of them the provider runs itself.
import type { ProviderTool } from '../spec.js';
import type { AiSdkFields } from './ai-sdk-tool.js';

/** The packages of specification v3 do not say who runs a tool. These are the ones that the client does. */
const RUN_BY_CLIENT =
  /^anthropic\.(?:bash|text_editor|computer|memory)|^openai\.(?:local_shell|apply_patch|computer|custom)/;

/** Those that only look something up. Any other, such as code execution or a remote MCP server, can change things. */
const READS = /search|fetch|url_context|maps|rag_store|view_|advisor/;

const HOOKS = [
  'execute',
  'needsApproval',
  'toModelOutput',
  'onInputStart',
  'onInputDelta',
  'onInputAvailable',
] as const;

function providerRuns({ id = '', args = {}, isProviderExecuted, execute }: AiSdkFields): boolean {
  // For these two it depends on their settings, and their package always says that the client does.
  if (id === 'openai.shell') return /^container/.test(Object(args.environment).type);
  if (id === 'openai.tool_search') return args.execution !== 'client';
  return isProviderExecuted ?? (!execute && !RUN_BY_CLIENT.test(id));
}

/** Whether the tool with this id, which its provider runs, changes nothing. */
export const isProviderRead = (id: string): boolean => READS.test(id);

/**
 * What a provider is told of a tool that its package defines.
 * @throws TypeError if the provider runs it, and it has a guard or a hook, which would never be asked.
 */
export function providerToolOf(tool: AiSdkFields): ProviderTool {
  const { id = '', args = {}, supportsDeferredResults } = tool;
  if (!providerRuns(tool)) return { id, args, runs: false };
  // A package puts the options that it does not know among the arguments.
  const hook = HOOKS.find((key) => tool[key] || args[key]);
  const asks = (args.requireApproval ?? 'never') !== 'never' && 'requireApproval';
  if (!hook && !asks) return { id, args, runs: true, defers: supportsDeferredResults === true };
  throw new TypeError(
    `The provider runs it before this process sees the call, so its ${hook ?? asks} can't take effect. Remove that, or use a tool that runs here.`,
  );
}
