import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Params } from '../filters.js';
import type { MessageView } from '../message-view.js';
import type { Thread, ThreadEntry, ThreadRun } from '../thread.js';
import { costText, countText, durationText, plural, shortId, timeText, tokensText } from '../wording.js';
import { useKeys } from './keys.js';
import { Icon } from './parts/icon.js';
import { LongText } from './parts/long-text.js';
import { MessageParts } from './parts/messages.js';
import { Notice, Notices } from './parts/notices.js';
import { Elapsed, Facts, Failure, Labels, RowTags, State } from './parts/parts.js';
import { chatLink, queryOf, runLink, setting } from './route.js';
import { useApi } from './use-api.js';
import { usePlace } from './use-place.js';

const MORE_RUNS = 100;

const elementOf = (runId: string): HTMLElement | null => document.getElementById(`run-${runId}`);

function Said({ messages }: { readonly messages: readonly MessageView[] }): VNode {
  return (
    <>
      {messages.map((message, index) => (
        <div key={index} class="bubble user">
          <span class="faint">User</span>
          <MessageParts message={message} />
        </div>
      ))}
    </>
  );
}

function Entry({ entry: { row, agentName, said, text, objections, notices } }: { readonly entry: ThreadEntry }): VNode {
  const link = runLink(row.runId, row.sequence);
  const isWithdrawn = objections.some(({ kind }) => kind === 'refuse');
  return (
    <>
      <Said messages={said} />
      <div class="entry" style={{ marginLeft: `${Math.min(row.depth - 1, 6) * 10}px` }}>
        {row.kind === 'completion' && <Notices notices={notices} />}
        {row.kind === 'completion' && text && (
          <div class={isWithdrawn ? 'bubble withdrawn' : 'bubble'}>
            <a class="whole" href={link}>
              {agentName}
            </a>
            <div class="text">
              <LongText text={text} />
            </div>
          </div>
        )}
        {row.kind === 'call' && (
          <a class="call" href={link}>
            <span class="toned tone-call">
              <Icon name="call" />
            </span>
            <span class="strong whole">{row.name}</span>
            <RowTags row={row} />
            <span class="line note code muted">{row.note}</span>
            {text && <span class="line told faint">→ {text}</span>}
          </a>
        )}
        <Notices objections={objections} notices={row.kind === 'call' ? notices : []} />
      </div>
    </>
  );
}

function Turn({ run, isAnchor }: { readonly run: ThreadRun; readonly isAnchor: boolean }): VNode {
  const { row, said, entries, omitted, notices, errorMessage } = run;
  return (
    <article id={`run-${row.runId}`} class={isAnchor ? 'turn anchor' : 'turn'}>
      <header class="faint">
        <a href={runLink(row.runId)}>Run {shortId(row.runId)}</a>
        <State state={row.state} />
        <span>{timeText(row.startedAt)}</span>
        <Elapsed {...row} />
        {row.tokens && <span>{tokensText(row.tokens)} tokens</span>}
      </header>
      <Said messages={said} />
      {omitted > 0 && <a href={runLink(row.runId)}>{plural(omitted, 'earlier step')}, in the run</a>}
      {entries.map((entry) => (
        <Entry key={entry.row.sequence} entry={entry} />
      ))}
      <Notices notices={notices} />
      {errorMessage !== null && <Notice tone={row.state} title="The run ended with no answer" text={errorMessage} />}
    </article>
  );
}

function ChatHeader({ thread, back }: { readonly thread: Thread; readonly back: string }): VNode {
  const { conversation, metadata, totals, runs } = thread;
  return (
    <header class="run-header">
      <div class="title">
        <a href={back} class="muted">
          Chats
        </a>
        <Icon name="chevron" />
        <h1 class="names">{conversation?.chatId ?? runs[0]?.row.name}</h1>
        <Labels list="chats" owner={conversation?.ownerId} metadata={metadata} />
      </div>
      <Facts
        facts={{
          Runs: countText(totals.runs),
          Failures: totals.failures > 0 && countText(totals.failures),
          Tokens: countText(totals.tokens),
          Cost: costText(totals),
          Time: durationText(totals.durationMs),
        }}
      />
    </header>
  );
}

/** A chat as one thread, around the run that the address names. */
export function ChatPage({
  runId,
  params,
  back,
}: {
  readonly runId: string;
  readonly params: Params;
  readonly back: string;
}): VNode {
  const { data: thread, problem } = useApi('thread', { ...params, run: runId });
  const element = usePlace(chatLink(runId) + queryOf(params), thread !== undefined, () => {
    if (thread && !params.before && !params.next) elementOf(thread.runId)?.scrollIntoView();
  });
  useKeys({ Escape: () => location.assign(back) });
  // Earlier runs come in above what the reader is looking at, which stays where it is.
  const held = useRef<{ readonly runId: string; readonly y: number }>(undefined);
  const first = thread?.runs[0]?.row.runId;
  useLayoutEffect(() => {
    const y = first && held.current && elementOf(held.current.runId)?.getBoundingClientRect().top;
    if (y && held.current) element.current?.scrollBy(0, y - held.current.y);
    held.current = undefined;
  }, [first, element]);

  if (!thread) {
    return (
      <main>
        <Failure problem={problem} />
      </main>
    );
  }
  const { runs, earlier, later } = thread;
  const index = runs.findIndex(({ row }) => row.runId === thread.runId);
  function showEarlier(): void {
    held.current = first ? { runId: first, y: elementOf(first)?.getBoundingClientRect().top ?? 0 } : undefined;
    setting('before')(String(index + MORE_RUNS));
  }
  return (
    <main class="chat">
      <ChatHeader thread={thread} back={back} />
      <section class="thread" ref={element} aria-label="Thread">
        {earlier > 0 && (
          <button type="button" class="button" onClick={showEarlier}>
            Show more ({plural(earlier, 'earlier run')})
          </button>
        )}
        {runs.map((run) => (
          <Turn key={run.row.runId} run={run} isAnchor={runs.length > 1 && run.row.runId === thread.runId} />
        ))}
        {later > 0 && (
          <button type="button" class="button" onClick={() => setting('next')(String(runs.length - index + MORE_RUNS))}>
            Show more ({plural(later, 'later run')})
          </button>
        )}
      </section>
    </main>
  );
}
