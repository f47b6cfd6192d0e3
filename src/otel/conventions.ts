// Every name that is exported. The GenAI conventions are still in development, so a rename needs changing only here.

/** Attributes by the GenAI conventions, and under `onrecord.` those that they have no name for. */
export const ATTRIBUTE = {
  operation: 'gen_ai.operation.name',
  agentName: 'gen_ai.agent.name',
  conversation: 'gen_ai.conversation.id',
  provider: 'gen_ai.provider.name',
  requestModel: 'gen_ai.request.model',
  responseModel: 'gen_ai.response.model',
  responseId: 'gen_ai.response.id',
  finishReasons: 'gen_ai.response.finish_reasons',
  timeToFirstChunk: 'gen_ai.response.time_to_first_chunk',
  inputTokens: 'gen_ai.usage.input_tokens',
  outputTokens: 'gen_ai.usage.output_tokens',
  cachedInputTokens: 'gen_ai.usage.cache_read.input_tokens',
  cacheWriteTokens: 'gen_ai.usage.cache_creation.input_tokens',
  reasoningTokens: 'gen_ai.usage.reasoning.output_tokens',
  tokenType: 'gen_ai.token.type',
  toolName: 'gen_ai.tool.name',
  toolType: 'gen_ai.tool.type',
  toolCallId: 'gen_ai.tool.call.id',
  inputMessages: 'gen_ai.input.messages',
  outputMessages: 'gen_ai.output.messages',
  toolArguments: 'gen_ai.tool.call.arguments',
  toolResult: 'gen_ai.tool.call.result',
  errorType: 'error.type',
  exceptionType: 'exception.type',
  exceptionMessage: 'exception.message',
  exceptionStack: 'exception.stacktrace',
  runId: 'onrecord.run.id',
  resumedRunId: 'onrecord.run.resumed_id',
  metadata: 'onrecord.metadata',
  runStatus: 'onrecord.run.status',
  totalTokens: 'onrecord.run.total_tokens',
  totalCost: 'onrecord.run.total_cost',
  cost: 'onrecord.usage.cost',
  unknownCost: 'onrecord.usage.unknown_cost',
  sequence: 'onrecord.sequence',
  usageIncomplete: 'onrecord.usage.incomplete',
  outcome: 'onrecord.tool.outcome',
  coercions: 'onrecord.tool.coercions',
  issues: 'onrecord.tool.argument_issues',
  check: 'onrecord.tool.check',
  approved: 'onrecord.tool.approved',
  customMetric: 'onrecord.tool.metric',
  objection: 'onrecord.objection.kind',
  objectionTo: 'onrecord.objection.target',
  reason: 'onrecord.reason',
} as const;

/** The operations, each of which starts the name of its spans. */
export const OPERATION = { run: 'invoke_agent', completion: 'chat', call: 'execute_tool' } as const;

/** The events on spans. */
export const EVENT = {
  exception: 'exception',
  answerWithdrawn: 'onrecord.answer_withdrawn',
  objection: 'onrecord.objection',
} as const;

/** Stands for a value that is not among the known ones. */
export const OTHER = '_OTHER';

const powers = (first: number, factor: number): number[] => Array.from({ length: 14 }, (_, n) => first * factor ** n);
const SECONDS = { unit: 's', advice: { explicitBucketBoundaries: powers(0.01, 2) } };
const TOKENS = { unit: '{token}', advice: { explicitBucketBoundaries: powers(1, 4) } };

/** The histograms. Their buckets are those that the conventions advise; a run's are ten times as wide. */
export const HISTOGRAM = {
  completion: { name: 'gen_ai.client.operation.duration', description: 'How long a model took to reply.', ...SECONDS },
  firstChunk: {
    name: 'gen_ai.client.operation.time_to_first_chunk',
    description: 'How long a stream took to its first text.',
    ...SECONDS,
  },
  tokens: { name: 'gen_ai.client.token.usage', description: 'The tokens of one request to a model.', ...TOKENS },
  call: { name: 'gen_ai.execute_tool.duration', description: 'How long a tool call took.', ...SECONDS },
  run: {
    name: 'gen_ai.invoke_agent.duration',
    description: 'How long a run took.',
    unit: 's',
    advice: { explicitBucketBoundaries: powers(0.1, 2) },
  },
} as const;

/** The counter. */
export const OBJECTIONS = {
  name: 'onrecord.objections',
  description: 'The calls and answers that checks refused, sent to approval or noted.',
  unit: '{objection}',
} as const;

const PROVIDERS: readonly (readonly [RegExp, string])[] = [
  [/^(?:amazon-)?bedrock/, 'aws.bedrock'],
  [/^(?:google\.?)?vertex/i, 'gcp.vertex_ai'],
  [/^google(?:\.|$)/, 'gcp.gemini'],
  [/^azure(?:\.|$)/, 'azure.ai.openai'],
  [/^mistral(?:\.|$)/, 'mistral_ai'],
  [/^xai(?:\.|$)/, 'x_ai'],
];

/** The conventions' name for a provider id such as `openai.responses`. */
export function providerName(provider: string | null): string {
  if (!provider) return OTHER;
  return PROVIDERS.find(([id]) => id.test(provider))?.[1] ?? provider.replace(/\.[^.]*$/, '');
}

/** The conventions' spelling of a finish reason. */
export function finishReasonName(reason: string): string {
  return reason === 'tool-calls' ? 'tool_call' : reason.replaceAll('-', '_');
}
