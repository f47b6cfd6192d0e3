import type { VNode } from 'preact';
import { countText, timeText } from '../../wording.js';
import { Choice, type Option } from '../parts/controls.js';
import { FindingList } from '../parts/notices.js';
import { Empty } from '../parts/parts.js';
import { chatLink, runLink, setting } from '../route.js';
import { useApi } from '../use-api.js';
import { ListFrame, type ListProps } from './list-frame.js';

const KINDS: readonly Option[] = [
  ['note', 'Notes and audit findings'],
  ['refuse', 'Refusals'],
  ['ask', 'Asks'],
];

/** The objections of checks and audits, the newest run first. */
export function FindingsPage({ params, store }: ListProps): VNode {
  const answer = useApi('findings', params);
  const { data } = answer;
  return (
    <ListFrame
      {...{ name: 'findings', params, store, answer, isEmpty: data?.items.length === 0, next: data?.next }}
      none={
        <Empty title="No findings">
          <p>
            What checks refuse, ask about or note is listed here. So are the findings of{' '}
            <span class="code">onrecord audit --save</span>.
          </p>
        </Empty>
      }
      filters={
        <>
          <Choice label="Kind" value={params.objection} options={KINDS} onChange={setting('objection')} />
          <Choice label="Tool" value={params.tool} options={store?.tools ?? []} onChange={setting('tool')} />
        </>
      }
    >
      {data?.items.map(({ run, findings, omitted }) => (
        <article key={run.runId} class="found">
          <header>
            <h2 class="names">{run.agentName}</h2>
            {run.conversation && <span class="names faint owner">owner: {run.conversation.ownerId}</span>}
            <span class="line note muted">{run.input}</span>
            <span class="faint">{timeText(run.startedAt)}</span>
            <a href={chatLink(run.runId)}>Read as a chat</a>
          </header>
          <FindingList findings={findings} />
          {omitted > 0 && <a href={runLink(run.runId)}>and {countText(omitted)} more in this run</a>}
        </article>
      ))}
    </ListFrame>
  );
}
