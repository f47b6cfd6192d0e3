import type { VNode } from 'preact';
import type { ChatSummary } from '../../../store/chats.js';
import { costText, countText } from '../../wording.js';
import { Choice, Entry } from '../parts/controls.js';
import { Empty, Tag, When } from '../parts/parts.js';
import { chatLink, setting } from '../route.js';
import { useApi } from '../use-api.js';
import { ListFrame, type ListProps } from './list-frame.js';

function ChatRow({ chat }: { readonly chat: ChatSummary }): VNode {
  const { conversation, totals } = chat;
  return (
    <tr>
      <td class="who">
        <a href={chatLink(chat.runId)} class="item names strong">
          {conversation?.chatId ?? chat.agentName}
        </a>
        <div class="names faint">{conversation?.ownerId}</div>
      </td>
      <td class="words">
        <div class="line">
          {chat.waits && (
            <>
              <Tag tone="waiting">waits for approval</Tag>{' '}
            </>
          )}
          {chat.input}
        </div>
        <div class="line faint">{chat.output}</div>
      </td>
      <td class="number" data-label="Runs">
        <span>{countText(totals.runs)}</span>
        {totals.failures > 0 && <div class="toned tone-failed">{countText(totals.failures)} failed</div>}
      </td>
      <td class="number" data-label="Tokens">
        {countText(totals.tokens)}
      </td>
      <td class="number cost" data-label="Cost">
        {costText(totals)}
      </td>
      <When time={chat.startedAt} />
    </tr>
  );
}

/** The conversations that have a run which matches. */
export function ChatsPage({ params, store }: ListProps): VNode {
  const answer = useApi('chats', params);
  const { data } = answer;
  return (
    <ListFrame
      {...{ name: 'chats', params, store, answer, isEmpty: data?.items.length === 0, next: data?.next }}
      search="Search chats"
      none={
        <Empty title="No conversations yet">
          <p>
            The chats of <span class="code">onrecord/conversations</span> are listed here. To read any other run as a
            chat, open it and choose Chat.
          </p>
        </Empty>
      }
      filters={
        <>
          <Entry label="Owner's id" onEnter={(id) => void setting('owner')(id)} />
          <Choice
            label="Approval"
            value={params.approval}
            options={[['waiting', 'Still waits']]}
            onChange={setting('approval')}
          />
        </>
      }
    >
      <table class="table linked chats">
        <thead>
          <tr>
            <th class="agent">Chat and owner</th>
            <th>Latest run that matches</th>
            <th class="number">Runs</th>
            <th class="number">Tokens</th>
            <th class="number">Cost</th>
            <th class="number">Started</th>
          </tr>
        </thead>
        <tbody>
          {data?.items.map((chat) => (
            <ChatRow key={chat.runId} chat={chat} />
          ))}
        </tbody>
      </table>
    </ListFrame>
  );
}
