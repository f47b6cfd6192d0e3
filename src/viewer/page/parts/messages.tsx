import type { VNode } from 'preact';
import type { MessagesView, MessageView } from '../../message-view.js';
import { plural } from '../../wording.js';
import { LongText } from './long-text.js';

/** How a conversation is paged. */
export interface Paging {
  /** Asks for this many of its last messages. */
  onMore(count: number): void;
}

/** What a message holds. */
export function MessageParts({ message }: { readonly message: MessageView }): VNode {
  return (
    <div>
      {message.parts.map(({ label, text, code }, index) => (
        <div key={index} class="text part">
          {label && <div class="faint">{label}</div>}
          <div class={code && 'code'}>{text || !label ? <LongText text={text} /> : code && <i>empty</i>}</div>
        </div>
      ))}
    </div>
  );
}

/** The end of a conversation. */
export function Messages({ view: { messages, earlier }, onMore }: Paging & { readonly view: MessagesView }): VNode {
  return (
    <div class="box messages">
      {earlier > 0 && (
        <button type="button" class="link message" onClick={() => onMore(messages.length * 5)}>
          Show more ({plural(earlier, 'earlier message')})
        </button>
      )}
      {messages.map((message, index) => (
        <div key={earlier + index} class="message">
          <span class="line role">{message.role}</span>
          <MessageParts message={message} />
        </div>
      ))}
      {messages.length === 0 && <i class="message">none on record</i>}
    </div>
  );
}
