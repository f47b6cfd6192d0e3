'use client';

import { APICallError, isToolUIPart } from 'ai';
import { type ReactNode, useState } from 'react';
import { ToolCall } from './tool-call';
import { type Standing, useSavedChat } from './use-saved-chat';

const SUGGESTIONS = [
  { text: 'Refund my headphones', shows: 'The refund waits for your approval.' },
  { text: 'Refund my lamp, quick', shows: 'The model makes up an order id, and is refused.' },
  { text: 'Refund my gift card', shows: 'The refund fails, and a false claim is withdrawn.' },
];

const NOTICES: Partial<Record<Standing, string>> = {
  running: 'Working…',
  unreachable: "The chat can't be loaded. Trying again…",
  stopped: 'The last request did not finish.',
};

function noticeOf(error: Error | undefined): string | undefined {
  const conflict = APICallError.isInstance(error) && error.statusCode === 409;
  return conflict ? 'Another tab got there first, so the chat was loaded again.' : error?.message;
}

export function Chat({ chatId }: { chatId: string }): ReactNode {
  const chat = useSavedChat(chatId);
  const [draft, setDraft] = useState('');
  const sending = chat.status === 'submitted' || chat.status === 'streaming';
  const busy = sending || chat.behind;

  return (
    <section aria-label="Chat" className="card flex min-h-0 min-w-0 flex-1 flex-col">
      {/* A reversed column stays scrolled to its end. */}
      <div className="flex flex-1 flex-col-reverse overflow-y-auto p-4">
        <div role="log" aria-label="Messages" aria-busy={busy} className="flex flex-1 flex-col gap-3">
          {chat.messages.map(({ id, role, parts }) => (
            <div
              key={id}
              className={role === 'user' ? 'self-end rounded-2xl bg-teal-700 px-4 py-2 text-white' : 'space-y-3'}
            >
              <span className="sr-only">{role === 'user' ? 'You:' : 'Desk:'}</span>
              {parts.map((part, index) => {
                const key = `${id}/${index}`;
                if (part.type === 'text')
                  return (
                    <p key={key} className="whitespace-pre-wrap wrap-anywhere">
                      {part.text}
                    </p>
                  );
                return (
                  isToolUIPart(part) && (
                    <ToolCall
                      key={key}
                      part={part}
                      latest={id === chat.messages.at(-1)?.id}
                      disabled={busy}
                      decide={chat.addToolApprovalResponse}
                    />
                  )
                );
              })}
            </div>
          ))}
        </div>
      </div>

      <div className="flex min-h-10 items-center justify-between gap-3 px-4 pb-2 text-sm text-stone-600">
        <p role="status">{sending ? 'Working…' : (NOTICES[chat.standing] ?? noticeOf(chat.error))}</p>
        {chat.standing === 'stopped' && !sending && (
          <button type="button" onClick={() => chat.sendMessage()} className="button primary">
            Go on
          </button>
        )}
      </div>

      <div className="space-y-3 border-t border-stone-200 p-4">
        <div className="flex flex-wrap gap-2">
          {SUGGESTIONS.map(({ text, shows }) => (
            <button
              key={text}
              type="button"
              disabled={busy}
              onClick={() => chat.sendMessage({ text })}
              className="button flex-1 basis-24 text-left"
            >
              {text}
              <span className="hidden text-xs font-normal text-stone-600 sm:block">{shows}</span>
            </button>
          ))}
        </div>
        <form
          className="flex gap-2"
          onSubmit={(event) => {
            event.preventDefault();
            chat.sendMessage({ text: draft });
            setDraft('');
          }}
        >
          <input
            aria-label="Message"
            placeholder="Refund $10 of my headphones"
            value={draft}
            onChange={(event) => setDraft(event.target.value)}
            className="field"
          />
          <button type="submit" disabled={busy || !draft.trim()} className="button primary">
            Send
          </button>
        </form>
      </div>
    </section>
  );
}
