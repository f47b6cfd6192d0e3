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

/** Who is asking, by the application's own authentication. */
export type ChatOwner<Context = unknown> = {
  /** Whose chats the request may read and write. */
  readonly ownerId: string;
  /** Who goes on record as having made the request's decisions. Default: the owner. */
  readonly by?: string | undefined;
  /** False refuses decisions, for a user who must not approve their own requests. Default true. */
  readonly canDecide?: boolean | undefined;
  readonly metadata?: GivenMetadata | undefined;
} & (undefined extends Context ? { readonly context?: Context } : { readonly context: Context });

type Owner<Context> = ChatOwner<Context> | (undefined extends Context ? string : never) | null | undefined;

/** What `chatRoute` is made from. */
export interface ChatRouteOptions<Context = unknown> {
  readonly chats: Conversations;
  readonly agent: Agent<Context, Schema | undefined>;
  /** Gives the signed-in user: an id, or a `ChatOwner`. With nothing, the request gets a 401. */
  readonly owner: (request: Request) => Owner<NoInfer<Context>> | PromiseLike<Owner<NoInfer<Context>>>;
  /** A larger body gets a 413. Default 4 MiB. */
  readonly maxBodyBytes?: number | undefined;
  /** The media types that a user may attach, such as `image/*`. By default there are none. */
  readonly acceptFiles?: readonly string[] | undefined;
  /** Whether the browser is sent the model's reasoning. Default true. */
  readonly sendReasoning?: boolean | undefined;
  /** Hears of each failure, and may give the text that the browser sees. By default it is logged, and the browser learns nothing. */
  // biome-ignore lint/suspicious/noConfusingVoidType: a hook with nothing to say returns nothing.
  readonly onError?: ((error: unknown) => string | void) | undefined;
  /** Is given each run, for a serverless host that stops working once the response has closed. In Next.js, pass `after`. */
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
  if (typeof agent !== 'object' || !agent || !blueprintOf(agent)) throw new TypeError('chatRoute needs an `agent`.');
  if (typeof owner !== 'function')
    throw new TypeError("chatRoute needs `owner`: a function that gives the id of a request's signed-in user.");
  requireCount('maxBodyBytes', maxBodyBytes, 1);
  if (!Array.isArray(acceptFiles) || !acceptFiles.every((type) => /^[a-z]+\/([a-z\d.+-]+|\*)$/.test(type)))
    throw new TypeError("acceptFiles is a list of media types, such as ['image/*', 'application/pdf'].");
}

async function ownerOf(request: Request, { owner }: ChatRouteOptions): Promise<ChatOwner> {
  const given = await owner(request);
  if (!given) throw new Refusal(401, 'Sign in to chat.');
  if (typeof given !== 'object') return { ownerId: given };
  checkKeys('An owner', given, { ownerId: 1, by: 1, canDecide: 1, metadata: 1, context: 1 }, 'strict');
  if (!('canDecide' in given) || typeof given.canDecide === 'boolean') return given;
  // A role that could not be looked up must not pass for permission.
  throw new TypeError(`An owner's canDecide is true or false, and not ${given.canDecide}.`);
}

/**
 * A route for `useChat`, on conversations that the server holds. `POST` takes the user's new message or decisions, and
 * streams the run. `GET ?id=…` gives `{ messages, status, pendingApprovals }`, for a page that loads.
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
    // It is reported whether or not the browser is still there to be told.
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
