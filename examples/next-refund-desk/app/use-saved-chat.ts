import { type UseChatHelpers, useChat } from '@ai-sdk/react';
import { isToolUIPart, type UIMessage } from 'ai';
import { useRouter } from 'next/navigation';
import { useEffect, useState } from 'react';

/** What `GET /api/chat` gives. */
interface Saved {
  messages: UIMessage[];
  status: 'running' | 'paused' | 'succeeded' | 'failed' | 'interrupted' | null;
  pendingApprovals: unknown[];
}

/** How the chat stands, apart from a request that this tab has under way. */
export type Standing = 'loading' | 'running' | 'unreachable' | 'stopped' | 'settled';

function allDecided({ messages }: { messages: UIMessage[] }): boolean {
  const states =
    messages
      .at(-1)
      ?.parts.filter(isToolUIPart)
      .map((part) => part.state) ?? [];
  return states.includes('approval-responded') && !states.includes('approval-requested');
}

function standingOf(saved: Saved | undefined): Standing {
  if (!saved) return 'unreachable';
  if (saved.status === 'running') return 'running';
  if (saved.pendingApprovals.length > 0) return 'settled';
  return saved.status === 'failed' || saved.status === 'interrupted' ? 'stopped' : 'settled';
}

/** `useChat`, for a chat that the server holds. It loads the chat at the start, and again whenever a request fails. */
export function useSavedChat(id: string): UseChatHelpers<UIMessage> & { standing: Standing; behind: boolean } {
  const router = useRouter();
  const [standing, setStanding] = useState<Standing>('loading');
  const chat = useChat({
    id,
    sendAutomaticallyWhen: allDecided,
    // Another tab may have decided first (409), the connection may have broken, or the run may have failed.
    onError: () => setStanding('loading'),
    onFinish: ({ isError }) => {
      if (isError) return;
      setStanding('settled');
      router.refresh();
    },
  });

  const { setMessages } = chat;
  const behind = standing === 'loading' || standing === 'running' || standing === 'unreachable';
  useEffect(() => {
    if (!behind) return;
    let left = false;
    async function load(): Promise<void> {
      const response = await fetch(`/api/chat?id=${encodeURIComponent(id)}`).catch(() => undefined);
      const saved: Saved | undefined = response?.ok ? await response.json().catch(() => undefined) : undefined;
      if (left) return;
      setStanding(standingOf(saved));
      if (saved) setMessages(saved.messages);
      // This brings the orders up to date, or shows the sign-in if the cookie has gone.
      if (response && saved?.status !== 'running') router.refresh();
      // A stream can't be joined once it has started, so ask again until the run ends.
      if (!saved || saved.status === 'running') setTimeout(load, 1000);
    }
    load();
    return () => {
      left = true;
    };
  }, [id, behind, setMessages, router]);

  return { ...chat, standing, behind };
}
