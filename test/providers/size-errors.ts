/**
 * Errors as public bug reports, documentation and other projects' tests quote them, with ids and closing links left out.
 * The labels are model-labelled. Where a report gave only the text, the status is the one that its server usually sends.
 */

/** Who sent it, the HTTP status, and the error's message or the whole body. */
export type SizeError = readonly [source: string, status: number, said: string | object];

const error = (message: string, fields: object = {}) => ({ error: { message, ...fields } });

/** A shorter request would be taken. */
// biome-ignore format: one case a line
export const tooLarge: readonly SizeError[] = [
  ['OpenAI chat', 400, error("This model's maximum context length is 128000 tokens. However, your messages resulted in 192041 tokens. Please reduce the length of the messages.", { code: 'context_length_exceeded' })],
  ['OpenAI Responses', 400, error('Your input exceeds the context window of this model. Please adjust your input and try again.', { code: 'context_length_exceeded' })],
  ['OpenAI, one long result', 400, error("Invalid 'messages[5].content': string too long. Expected a string with maximum length 10485760, but got a string with length 10605342 instead.", { code: 'string_above_max_length' })],
  ['OpenAI, over the whole allowance', 429, error('Request too large for gpt-4o in organization org-x on tokens per min (TPM): Limit 30000, Requested 30601. The input or output tokens must be reduced in order to run successfully.', { code: 'rate_limit_exceeded' })],
  ['Azure', 400, 'Input tokens exceed the configured limit of 272000 tokens. Your messages resulted in 509178 tokens. Please reduce the length of the messages.'],
  ['Azure, with the reply', 400, "This model's maximum context length is 32768 tokens. However, you requested 35969 tokens (9969 in the messages, 26000 in the completion). Please reduce the length of the messages or completion."],
  ['Anthropic', 400, 'prompt is too long: 215000 tokens > 200000 maximum'],
  ['Anthropic, with the reply', 400, 'input length and `max_tokens` exceed context limit: 178959 + 64000 > 200000, decrease input length or `max_tokens` and try again'],
  ['Gemini', 400, 'The input token count (2845475) exceeds the maximum number of tokens allowed (1048576).'],
  ['Gemini, in a list', 400, [error('The input token count (1054016) exceeds the maximum number of tokens allowed (1048576).', { code: 400 })]],
  ['Gemini, bytes', 400, 'Request payload size exceeds the limit: 20971520 bytes.'],
  ['Bedrock', 400, { message: 'Input is too long for requested model.' }],
  ['Mistral', 400, { object: 'error', message: 'Prompt contains 140000 tokens and 0 draft tokens, too large for model with 131072 maximum context length' }],
  ['Groq, over the whole allowance', 413, error('Request too large for model `llama-3.1-70b-versatile` in organization `org_x` on tokens per minute (TPM): Limit 6000, Requested 14368, please reduce your message size and try again.', { code: 'rate_limit_exceeded' })],
  ['OpenRouter', 400, 'This endpoint\'s maximum context length is 32768 tokens. However, you requested about 42832 tokens (42832 of text input). Please reduce the length of either one, or use the "middle-out" transform to compress your prompt automatically.'],
  ['Together', 400, 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 32768. Given: 40000'],
  ['vLLM', 400, "'max_tokens' or 'max_completion_tokens' is too large: 4096. This model's maximum context length is 8192 tokens and your request has 5000 input tokens (4096 > 8192 - 5000)."],
  ['vLLM, engine', 400, 'The decoder prompt (length 17772) is longer than the maximum model length of 16384.'],
  ['llama.cpp', 400, error('request (33056 tokens) exceeds the available context size (32768 tokens), try increasing it', { type: 'exceed_context_size_error' })],
  ['Ollama', 400, { error: 'prompt too long; exceeded max context length' }],
  ['LM Studio', 400, { error: 'Trying to keep the first 111490 tokens when context the overflows. However, the model is loaded with context length of only 32768 tokens, which is not enough. Try to load the model with a larger context length, or provide a shorter input.' }],
  ['LM Studio, MLX', 500, 'Context size has been exceeded'],
  // Found after the rule was written.
  ['Anthropic, bytes', 413, error('Request exceeds the maximum allowed number of bytes.', { type: 'request_too_large' })],
  ['Vertex', 400, 'Unable to submit request because the input token count is 48261 but model only supports up to 32768. Reduce the input token count and try again.'],
  ['Gemini, without a count', 400, 'The input token count exceeds the maximum number of tokens allowed 1048576.'],
  ['Bedrock, bytes', 400, { message: 'too many total text bytes: 17929476 >> 16000000' }],
  ['Bedrock, other models', 400, { message: 'prompt tokens exceed customer model maximum' }],
  ['xAI', 400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens"],
  ['Groq', 400, 'Please reduce the length of the messages or completion'],
  ['DeepSeek', 400, "This model's maximum context length is 131072 tokens. However, you requested 131134 tokens (122942 in the messages, 8192 in the completion). Please reduce the length of the messages or completion."],
  ['the gateway', 400, 'Input too long'],
  ['vLLM, newer', 400, "This model's maximum context length is 128000 tokens. However, you requested 65535 output tokens and your prompt contains at least 62466 input tokens, for a total of at least 128001 tokens."],
  ['SGLang', 400, { object: 'error', message: "The input (61709 tokens) is longer than the model's context length (40960 tokens)." }],
  ['SGLang, memory', 400, 'Input length (160062 tokens) exceeds the maximum allowed length (59862 tokens).'],
  ['Ollama, newer', 400, 'the input length exceeds the context length'],
  ['Kimi', 400, 'Invalid request: Your request exceeded model token limit: 262144 (requested: 269030)'],
  ['Kiro', 400, { message: 'Input is too long.', reason: 'CONTENT_LENGTH_EXCEEDS_THRESHOLD' }],
  ['Fireworks', 400, 'The prompt is too long: 262377, model maximum context length: 262143'],
  ['LM Studio, newer', 400, { error: 'The number of tokens to keep from the initial prompt is greater than the context length (n_keep: 10978 >= n_ctx: 8192). Try to load the model with a larger context length, or provide a shorter input.' }],
  ['Qwen', 400, 'Range of input length should be [1, 129024]'],
  ['a host of open models', 400, 'tokens in request more than max tokens allowed'],
];

/** Shortening is not the cure. */
// biome-ignore format: one case a line
export const lookAlikes: readonly SizeError[] = [
  ['OpenAI, a description', 400, error("Invalid 'tools[1].function.description': string too long. Expected a string with maximum length 1024, but got a string with length 1103 instead.", { code: 'string_above_max_length' })],
  ['Azure, max_tokens', 400, error("This model's maximum context length is 128000 tokens. However, you requested 1124171 tokens (124171 in the messages, 1000000 in the completion). Please reduce the length of the messages or completion.", { code: 'context_length_exceeded' })],
  ['Azure, a rate limit', 429, 'Requests to the ChatCompletions_Create Operation under Azure OpenAI API version 2024-08-01-preview have exceeded token rate limit of your current OpenAI S0 pricing tier. Please retry after 86400 seconds.'],
  ['Anthropic, a rate limit', 429, 'This request would exceed the rate limit for your organization of 50,000 input tokens per minute. Please reduce the prompt length or the maximum tokens requested, or try again later.'],
  ['Anthropic, an image', 400, 'messages.0.content.1.image.source.base64: image exceeds 5 MB maximum: 7340032 bytes > 5242880 bytes'],
  ['Bedrock, max_tokens', 400, { message: 'The maximum tokens you requested exceeds the model limit of 2048. Try again with a maximum tokens value that is lower than 2048.' }],
  ['Groq, a rate limit', 429, 'Rate limit reached for model `llama-3.1-8b-instant` in organization `org_x` service tier `on_demand` on tokens per minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 4.77s.'],
  ['vLLM, max_tokens', 400, "'max_tokens' or 'max_completion_tokens' is too large: 8192. This model's maximum context length is 4096 tokens and your request has 37 input tokens (8192 > 4096 - 37). None"],
  ['vLLM, max_tokens all but the window', 400, "'max_tokens' or 'max_completion_tokens' is too large: 16000. This model's maximum context length is 16384 tokens and your request has 602 input tokens (16000 > 16384 - 602)."],
  ['TGI, max_tokens', 422, 'Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096. Given: 17 `inputs` tokens and 10000 `max_new_tokens`'],
  // Found after the rule was written.
  ['OpenAI, max_tokens', 400, 'max_tokens is too large: 100000. This model supports at most 16384 completion tokens, whereas you provided 100000.'],
  ['Anthropic, max_tokens', 400, 'max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens for claude-sonnet-4'],
  ['Vertex, max_tokens', 400, 'Unable to submit request because it has a maxOutputTokens value of 828858'],
  ['DeepSeek, max_tokens', 400, 'Invalid max_tokens value, the valid range of max_tokens is [1, 8192]'],
  ['Together, max_tokens', 400, "Failed to start generation: The input token count (11) plus the requested output count (1048573) exceeds the model's maximum context length (1048576)"],
  ['Volcengine, max_tokens', 400, 'integer above maximum value, expected a value <= 32768, but got 65536 instead'],
  ['Bedrock, a rate limit', 429, { message: 'Too many tokens per day, please wait' }],
  ['Cerebras, a rate limit', 429, 'too many tokens processed'],
  ['a host, max_tokens', 400, 'max_tokens (300000) exceeds the model maximum context length of 200000'],
];
