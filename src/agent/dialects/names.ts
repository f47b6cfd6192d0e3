import { digest } from './digest.js';

/** Tool names as the provider sees them, and back. */
export interface NameMap {
  /** A name that the provider accepts, for any name: the history can hold calls of tools that are no longer offered. */
  providerName(name: string): string;
  /** The offered tool behind a name that the model used. Any other name comes back unchanged. */
  toolName(providerName: string): string;
}

const maxLength = 64;

const MARKER = /<[|｜][^<>|｜]{1,40}[|｜]>|<\/?tool_call>|\[(?:TOOL_CALLS|ARGS)\]|\s+/;
const BESIDE_MARKER = /^(?:(?:assistant)?(?:commentary|analysis|final)?(?:json)?)$/;

/**
 * Strips leftover call markup from a tool name, as in `weather<|channel|>commentary` or `functions.weather:0`. A name
 * with any other extra text is returned unchanged, because it may mean another tool.
 */
export function withoutMarkers(name: string, isOffered: (name: string) => boolean): string {
  if (typeof name !== 'string' || isOffered(name)) return name;
  const pieces = name.split(MARKER).filter((piece) => isOffered(piece) || !BESIDE_MARKER.test(piece));
  const [piece = ''] = pieces;
  const bare = isOffered(piece) ? piece : piece.replace(/^(?:to=)?functions\.(.+?)(?::\d+)?$/, '$1');
  return pieces.length === 1 && isOffered(bare) ? bare : name;
}

/**
 * Maps names one to one. A valid name is kept, and invalid characters become `_`. A digest is added only if the result
 * would be ambiguous. The order of `offered` makes no difference.
 * @param startsAnyhow Whether the provider lets a name start with a digit or a hyphen.
 */
export function mapNames(offered: readonly string[], startsAnyhow: boolean): NameMap {
  const forth = new Map<string, string>();
  const back = new Map<string, string>();

  const clean = (name: string): string => {
    const cleaned = name.replace(/[^\w-]/gu, '_');
    return (/^[a-z_]/i.test(cleaned) || (startsAnyhow && cleaned !== '') ? cleaned : `_${cleaned}`).slice(0, maxLength);
  };
  const distinct = (name: string): string => {
    for (let salt = 0; ; salt++) {
      const suffix = `_${digest(`${salt}:${name}`, 8)}`;
      const candidate = clean(name).slice(0, maxLength - suffix.length) + suffix;
      if (!back.has(candidate)) return candidate;
    }
  };
  const assign = (name: string, providerName: string): void => {
    forth.set(name, providerName);
    back.set(providerName, name);
  };

  const claims = new Map<string, number>();
  for (const cleaned of offered.map(clean)) claims.set(cleaned, (claims.get(cleaned) ?? 0) + 1);
  const contested: string[] = [];
  for (const name of offered) {
    const cleaned = clean(name);
    if (cleaned === name || claims.get(cleaned) === 1) assign(name, cleaned);
    else contested.push(name);
  }
  for (const name of contested.sort()) assign(name, distinct(name));

  return {
    providerName: (name) => forth.get(name) ?? (clean(name) === name && !back.has(name) ? name : distinct(name)),
    toolName: (providerName) => back.get(withoutMarkers(providerName, (name) => back.has(name))) ?? providerName,
  };
}
