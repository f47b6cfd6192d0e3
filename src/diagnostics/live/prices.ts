import { addAmounts, atPricePerMillion, whyNoAmount } from '../../values/amounts.js';
import { checkKeys } from '../../values/check-options.js';
import type { RunLog } from '../record/run-log.js';
import { NO_TOKENS, type TokenUsage } from '../record/tokens.js';
import type { ChatCompletionDiagnostics } from '../record/types.js';

/** A model's prices for a million tokens, as decimal strings such as `'0.25'`. */
export interface ModelPrice {
  /** The price of input tokens that were neither read from nor written to the provider's cache. */
  readonly input: string;
  /** The price of output tokens, including reasoning. */
  readonly output: string;
  /** The price of input read from the cache. Without it, a completion that reads from the cache has an unknown cost. */
  readonly cacheRead?: string | undefined;
  /** The price of input written to the cache. Without it, a completion that writes to the cache has an unknown cost. */
  readonly cacheWrite?: string | undefined;
}

/**
 * Prices for a million tokens, all in one currency. Each key is the `modelId` of a model that you send requests to.
 * @example { 'my-model': { input: '0.1', output: '2' } }
 */
export type Prices = Readonly<Record<string, ModelPrice>>;

/** Prices that have been checked and copied. */
export type PriceTable = ReadonlyMap<string, ModelPrice>;

/** A completion's cost as its record has it. */
export type CompletionCost = Pick<ChatCompletionDiagnostics, 'cost' | 'unknownCost'>;

const FORM = "prices: { 'model-id': { input: '0.1', output: '2' } }";

const isRecord = (value: unknown): boolean =>
  typeof value === 'object' && value !== null && !(Symbol.iterator in value);

function checkedPrice(model: string, given: ModelPrice): ModelPrice {
  const place = `prices[${JSON.stringify(model)}]`;
  if (!isRecord(given)) throw new TypeError(`${place} must hold one model's prices, as in ${FORM}.`);
  checkKeys(place, given, { input: 1, output: 1, cacheRead: 1, cacheWrite: 1 }, 'strict');
  const { input, output, cacheRead, cacheWrite } = given;
  const price = { input, output, cacheRead, cacheWrite };
  for (const [key, value] of Object.entries(price)) {
    const mistake = value === undefined && key.startsWith('cache') ? undefined : whyNoAmount(`${place}.${key}`, value);
    if (mistake) throw new TypeError(mistake);
  }
  return price;
}

/**
 * Returns `base`, overridden by `given`. A model's prices are replaced together, not merged.
 * @throws TypeError if a price is invalid.
 */
export function withPrices(base: PriceTable | undefined, given: Prices | undefined): PriceTable | undefined {
  if (given === undefined) return base;
  // A promise would pass for a table with nothing in it.
  if (!isRecord(given) || given instanceof Promise)
    throw new TypeError(`prices must be a plain object, keyed by model id, as in ${FORM}.`);
  const table = new Map(base);
  for (const [model, price] of Object.entries(given)) table.set(model, checkedPrice(model, price));
  return table;
}

/**
 * Finds a model's price in this run, or else the nearest enclosing run. Returns null if the model has no price, and
 * undefined if no prices were given at all.
 */
export function priceIn(log: RunLog | undefined, model: string): ModelPrice | null | undefined {
  if (!log) return undefined;
  const { receiverPrices, prices } = log.setting;
  const price = receiverPrices?.get(model) ?? prices?.get(model) ?? priceIn(log.parent, model);
  return price ?? (receiverPrices || prices ? null : price);
}

/** Whether the counts are complete and consistent. Every request has input, so zero input means unreported usage. */
function isWhole(tokens: TokenUsage): boolean {
  const { inputTokens, outputTokens, totalTokens, cachedInputTokens, cacheWriteTokens = 0 } = tokens;
  return (
    !tokens.incomplete &&
    inputTokens >= Math.max(1, cachedInputTokens + cacheWriteTokens) &&
    totalTokens === inputTokens + outputTokens &&
    [inputTokens, outputTokens, cachedInputTokens, cacheWriteTokens].every(Number.isSafeInteger)
  );
}

function costAt({ input, output, cacheRead, cacheWrite }: ModelPrice, tokens: TokenUsage): CompletionCost {
  const { inputTokens, outputTokens, cachedInputTokens: read, cacheWriteTokens: written = 0 } = tokens;
  if (read > 0 && cacheRead === undefined) return { unknownCost: 'cache_read_price' };
  if (written > 0 && cacheWrite === undefined) return { unknownCost: 'cache_write_price' };
  const parts = [
    atPricePerMillion(inputTokens - read - written, input),
    atPricePerMillion(read, cacheRead ?? '0'),
    atPricePerMillion(written, cacheWrite ?? '0'),
    atPricePerMillion(outputTokens, output),
  ];
  return { cost: parts.reduce(addAmounts) };
}

/** Whether an error is a provider's HTTP error. The AI SDK's has a `statusCode`, and a provider's own client's a `status`. */
export function isHttpError(error: unknown): boolean {
  const { statusCode, status, name, cause, url, responseHeaders } = Object(error) as Record<string, unknown>;
  // Vercel's gateway package makes up a status for a lost connection.
  if (String(name).startsWith('Gateway') && cause !== undefined) return isHttpError(cause);
  // Other packages make up a status for an early error event in a stream. Only Gemini sends a real HTTP error with a
  // stream's content type.
  const streamed = String(Object(responseHeaders)['content-type']).startsWith('text/event-stream');
  if (streamed && !String(url).includes('alt=sse')) return false;
  return [statusCode, status].some((code) => typeof code === 'number' && code >= 400);
}

/**
 * Returns a completion's cost, or undefined if no prices were given. `tokens` is the `NO_TOKENS` object itself if the
 * provider never accepted the request.
 */
export function costOf(
  log: RunLog,
  { model, tokens, succeeded, error }: Pick<ChatCompletionDiagnostics, 'model' | 'tokens' | 'succeeded' | 'error'>,
): CompletionCost | undefined {
  if (tokens === NO_TOKENS && (succeeded || isHttpError(error))) return { cost: '0' };
  const price = priceIn(log, model);
  if (price === undefined) return undefined;
  if (!isWhole(tokens)) return { unknownCost: 'usage' };
  return price ? costAt(price, tokens) : { unknownCost: 'price' };
}
