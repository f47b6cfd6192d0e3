// Reads the options that choose which runs a command lists or deletes.
import type { RunMetadata } from '../diagnostics/record/types.js';
import type { ConversationFilter } from '../store/labels.js';
import { UsageError } from './command.js';

/** The options that name a chat or an owner. */
export const CONVERSATION_OPTIONS = { owner: { type: 'string' }, chat: { type: 'string' } } as const;

/**
 * An empty filter, as from an unset shell variable, is an error. Ignoring it would widen what is listed or deleted.
 * @param name The filter as a message names it, such as `--agent`.
 */
function refuseEmpty(name: string, value: unknown): void {
  if ([value].flat().includes(''))
    throw new UsageError(
      `${name} is empty. Give it a value. If it comes from a shell variable, check that the variable is set.`,
    );
}

/** What `--owner` and `--chat` name, if they are given. */
export function conversationFrom(flags: {
  readonly owner?: string | undefined;
  readonly chat?: string | undefined;
}): ConversationFilter | undefined {
  const { owner: ownerId, chat: chatId } = flags;
  refuseEmpty('--owner', ownerId);
  refuseEmpty('--chat', chatId);
  if (ownerId !== undefined) return chatId === undefined ? { ownerId } : { ownerId, chatId };
  if (chatId !== undefined) throw new UsageError('--chat needs --owner too, since two owners can use one chat id.');
  return undefined;
}

/** Converts the values of `--metadata` to a filter. */
export function metadataFilterFrom(pairs: readonly string[] = []): RunMetadata {
  refuseEmpty('--metadata', pairs);
  const entries = new Map<string, string>();
  for (const pair of pairs) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (key === undefined) throw new UsageError('--metadata must be a key and a value, such as ticket=T-12.');
    if (entries.has(key))
      throw new UsageError(
        '--metadata was given the same key twice. A run has one value for each key, so give each key once.',
      );
    entries.set(key, value);
  }
  return Object.fromEntries(entries);
}
