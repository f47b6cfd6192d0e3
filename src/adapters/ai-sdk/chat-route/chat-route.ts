import { createUIMessageStreamResponse } from 'ai';
import type { Agent } from '../../../agent/agent.js';
import { blueprintOf } from '../../../agent/blueprint.js';
import type { Schema } from '../../../arguments/decoder.js';
import type { ChatHandle } from '../../../conversations/chat.js';
import type { ChatState } from '../../../conversations/chat-state.js';
import { ConversationError } from '../../../conversations/conversation-error.js';
import type { Conversations } from '../../../conversations/conversations.js';
import { summaryNow } from '../../../conversations/recover.js';
import { waitingIn } from '../../../conversations/summary.js';
import type { GivenMetadata } from '../../../diagnostics/record/metadata.js';
import { checkKeys, requireCount } from '../../../values/check-options.js';
import { refuseOldAi } from '../major.js';
import { uiStreamOf } from '../ui-stream.js';
import { HeldChunks } from './held-chunks.js';
import { idFrom, readBody } from './read-body.js';
import { REFUSALS, Refusal } from './refusal.js';
import { requestFor } from './request-for.js';
import { uiMessagesOf } from './ui-messages.js';

/** The signed-in user of a request, as the `owner` option of `chatRoute` returns it. */
export type ChatOwner<Context = unknown> = {
  /** The id of the user whose chats the request may read and write. */
  readonly ownerId: string;
  /** The name that the record gives for whoever approved or denied a call. Defaults to `ownerId`. */
  readonly by?: string | undefined;
  /** Whether this user may approve or deny calls. If false, a request with only decisions gets a 403. Defaults to true. */
  readonly canDecide?: boolean | undefined;
  /** Labels for the run's record. */
  readonly metadata?: GivenMetadata | undefined;
} & (undefined extends Context ? { readonly context?: Context } : { readonly context: Context });

type Owner<Context> = ChatOwner<Context> | (undefined extends Context ? string : never) | null | undefined;

/** The options of `chatRoute`. */
export interface ChatRouteOptions<Context = unknown> {
  /** Where the chats are stored, from `openConversations()`. */
  readonly chats: Conversations;
  /** The agent that answers. */
  readonly agent: Agent<Context, Schema | undefined>;
  /** Returns the signed-in user, as an id or a `ChatOwner`. If it returns nothing, the request gets a 401. */
  readonly owner: (request: Request) => Owner<NoInfer<Context>> | PromiseLike<Owner<NoInfer<Context>>>;
  /** The largest request body, in bytes. A larger one gets a 413. Defaults to 4 MiB. */
  readonly maxBodyBytes?: number | undefined;
  /** The media types that a user may attach, such as `image/*`. By default, no files are accepted. */
  readonly acceptFiles?: readonly string[] | undefined;
  /** Whether the browser is sent the model's reasoning. Defaults to true. */
  readonly sendReasoning?: boolean | undefined;
  /** Called with each failure. If it returns text, the browser sees that in place of "An error occurred." Defaults to `console.error`. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook with nothing to say returns nothing.
  readonly onError?: ((error: unknown) => string | void) | undefined;
  /** Called with a promise for each run, so that a serverless host keeps running after the response has closed. In Next.js, pass `after`. */
  readonly waitUntil?: ((run: Promise<unknown>) => void) | undefined;
}

const KEYS = {
  chats: 1,
  agent: 1,
  owner: 1,
  maxBodyBytes: 1,
  acceptFiles: 1,
  sendReasoning: 1,
  onError: 1,
  waitUntil: 1,
} as const;
const PRIVATE = { 'cache-control': 'no-store' };

function checkOptions(options: ChatRouteOptions): void {
  checkKeys('chatRoute', options, KEYS, 'strict');
  const { chats, agent, owner, maxBodyBytes, acceptFiles = [] } = options ?? {};
  if (typeof chats?.get !== 'function') throw new TypeError('chatRoute needs `chats`, from openConversations().');
  if (typeof agent !== 'object' || !agent || !blueprintOf(agent))
    throw new TypeError("chatRoute needs an `agent`, made with onrecord's new Agent(…).");
  if (typeof owner !== 'function')
    throw new TypeError("chatRoute needs `owner`: a function that gives the id of a request's signed-in user.");
  requireCount('maxBodyBytes', maxBodyBytes, 1);
  if (!Array.isArray(acceptFiles) || !acceptFiles.every((type) => /^[a-z]+\/([a-z\d.+-]+|\*)$/.test(type)))
    throw new TypeError(
      "chatRoute's acceptFiles must be a list of media types, such as ['image/*', 'application/pdf'].",
    );
}

async function ownerOf(request: Request, { owner }: ChatRouteOptions): Promise<ChatOwner> {
  const given = await owner(request);
  if (!given) throw new Refusal(401, 'Sign in to chat.');
  if (typeof given !== 'object') return { ownerId: given };
  checkKeys('An owner', given, { ownerId: 1, by: 1, canDecide: 1, metadata: 1, context: 1 }, 'strict');
  if (!('canDecide' in given) || typeof given.canDecide === 'boolean') return given;
  // A role that could not be looked up must not pass for permission.
  throw new TypeError(
    `chatRoute's owner returned canDecide: ${given.canDecide}. canDecide is true or false. Leave it out to allow decisions.`,
  );
}

/**
 * Returns a request handler for `useChat`, for chats that are stored on the server. `POST` takes the user's new message
 * or decisions, and streams the run. `GET ?id=…` returns `{ messages, status, pendingApprovals }`, to load a chat.
 * @throws TypeError or RangeError for a mistake in the options.
 */
export function chatRoute<Context>(options: ChatRouteOptions<Context>): (request: Request) => Promise<Response> {
  refuseOldAi('chatRoute');
  checkOptions(options as ChatRouteOptions);
  const { chats, agent, maxBodyBytes = 4 * 2 ** 20, acceptFiles = [], sendReasoning = true, waitUntil } = options;
  const { onError = (error: unknown): void => console.error(error) } = options;
  const report = (error: unknown): string => {
    const text = onError(error);
    return typeof text === 'string' ? text : 'An error occurred.';
  };

  async function show(request: Request, { ownerId }: ChatOwner): Promise<Response> {
    const chat = chats.get(ownerId, idFrom('chat', new URL(request.url).searchParams.get('id'))) as ChatHandle;
    const { runs, ...standing } = await chat.read((state) => ({
      runs: state.allRuns,
      running: state.claim !== undefined,
      pendingApprovals: waitingIn(summaryNow(state)),
    }));
    const { running, pendingApprovals } = standing;
    const status = running ? 'running' : (runs.at(-1)?.record.status ?? null);
    const messages = await uiMessagesOf(runs, standing, sendReasoning);
    return Response.json({ messages, status, pendingApprovals }, { headers: PRIVATE });
  }

  async function run(request: Request, owner: ChatOwner): Promise<Response> {
    const { ownerId, by = ownerId, canDecide = true, context, metadata } = owner;
    const sent = await readBody(request, { maxBodyBytes, acceptFiles });
    if (!canDecide && !sent.said && sent.decisions.length > 0)
      throw new Refusal(403, 'Someone else has to decide on this.');
    const allowed = canDecide ? sent : { ...sent, decisions: [] };
    const chat = chats.get(ownerId, sent.chatId) as ChatHandle;
    let onEvent = (): void => undefined;
    const started = new Promise<void>((resolve) => {
      onEvent = () => resolve();
    });
    // The request's signal is not passed on: a closed tab must not cut a refund in half.
    const settings = { context, metadata, onEvent, onLeave: 'finish' } as const;
    const stream = chat.streamFor(agent, (state: ChatState) => requestFor(allowed, by, state), settings);
    const finished = Promise.allSettled([stream.result]);
    waitUntil?.(finished);
    await Promise.race([started, stream.result]);
    // A failure goes to `onError` even if the browser has left.
    const errorText = stream.result.then(() => '', report).catch(() => 'An error occurred.');
    const chunks = uiStreamOf(stream, new HeldChunks(sendReasoning, allowed.decisions), () => errorText, finished);
    return createUIMessageStreamResponse({ stream: chunks });
  }

  function responseTo(error: unknown): Response {
    const code = error instanceof ConversationError ? error.code : undefined;
    const known = error instanceof Refusal ? ([error.status, error.message] as const) : code && REFUSALS[code];
    const [status, text] = known ?? [code === 'unavailable' || code === 'closed' ? 503 : 500, report(error)];
    return new Response(text, { status, headers: PRIVATE });
  }

  return async (request) => {
    const serve = request.method === 'POST' ? run : request.method === 'GET' ? show : undefined;
    if (!serve) return new Response('Use GET or POST.', { status: 405, headers: { allow: 'GET, POST' } });
    try {
      return await serve(request, await ownerOf(request, options as ChatRouteOptions));
    } catch (error) {
      return responseTo(error);
    }
  };
}
