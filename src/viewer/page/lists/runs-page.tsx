import type { VNode } from 'preact';
import { OBJECTIONS, OUTCOMES, type SortKey, STATUSES } from '../../../store/query-values.js';
import type { Params } from '../../filters.js';
import type { ListedRun } from '../../lists.js';
import { countText, objectionsText, plural, shortId } from '../../wording.js';
import { Choice, type Option } from '../parts/controls.js';
import { Elapsed, NoRuns, State, Tag, When } from '../parts/parts.js';
import { linkWith, replaceRoute, runLink, setting } from '../route.js';
import { useApi } from '../use-api.js';
import { ListFrame, type ListProps } from './list-frame.js';
import { TotalsBar } from './totals.js';

const CHECKS = OBJECTIONS.map((kind): Option => [kind, kind === 'any' ? 'refuse, ask or note' : kind]);
const APPROVALS: readonly Option[] = [
  ['waiting', 'Still waits'],
  ['decided', 'No longer waits'],
];

/** What became of the calls that a run paused for. */
function pauseText({ waits, fates }: ListedRun): string {
  if (waits) return 'waits for approval';
  const kinds = [...new Set(fates)];
  if (kinds.length <= 1) return kinds[0] ? `later ${kinds[0]}` : 'no longer waits';
  const counted = kinds.map(
    (kind) => `${countText(fates.filter((fate) => fate === kind).length)} ${kind ?? 'not known'}`,
  );
  return counted.join(', ');
}

function RunRow({ run }: { readonly run: ListedRun }): VNode {
  const objections = objectionsText(run);
  return (
    <tr>
      <td class="standing">
        <State state={run.status} />
        {(run.waits || run.status === 'paused') && <div class="faint">{pauseText(run)}</div>}
      </td>
      <td class="who">
        <a href={runLink(run.runId)} class="item names strong">
          {run.agentName}
        </a>
        {run.conversation && <div class="names faint owner">owner: {run.conversation.ownerId}</div>}
        <div class="line faint">
          <span class="code">{shortId(run.runId)}</span>
          {run.subRunCount > 0 && ` · ${plural(run.subRunCount, 'sub-run')}`}
        </div>
      </td>
      <td class="words">
        <div class="line">
          {objections && (
            <>
              <Tag tone={run.refusalCount > 0 ? 'refused' : 'noted'}>{objections}</Tag>{' '}
            </>
          )}
          {run.input}
        </div>
        <div class={run.error ? 'line toned tone-failed' : 'line faint'}>{run.error ?? run.output}</div>
      </td>
      <td class="number" data-label="Calls">
        <span>{countText(run.toolCallCount)}</span>
        {run.unsuccessfulCallCount > 0 && (
          <div class="toned tone-refused">{countText(run.unsuccessfulCallCount)} not ok</div>
        )}
      </td>
      <td class="number" data-label="Tokens">
        {countText(run.totalTokens)}
      </td>
      <td class="number cost" data-label="Cost">
        {run.totalCost ?? <span class="faint">unknown</span>}
      </td>
      <td class="number" data-label="Time">
        <Elapsed state={run.status} startedAt={run.startedAt} durationMs={run.durationMs} />
      </td>
      <When time={run.startedAt} />
    </tr>
  );
}

function Heading({
  by,
  label,
  params,
}: {
  readonly by: SortKey;
  readonly label: string;
  readonly params: Params;
}): VNode {
  const isText = by === 'status' || by === 'agent';
  const isUp = (params.sort ?? 'started') === by ? params.order === 'up' : undefined;
  const up = isUp === undefined ? isText : !isUp;
  const sort = (): void => replaceRoute(linkWith({ sort: by === 'started' && !up ? '' : by, order: up ? 'up' : '' }));
  return (
    <th
      class={isText ? by : `number ${by}`}
      aria-sort={isUp === undefined ? undefined : isUp ? 'ascending' : 'descending'}
    >
      <button type="button" onClick={sort}>
        {label}
      </button>
    </th>
  );
}

/** The list of runs, with its filters and totals. */
export function RunsPage({ params, store }: ListProps): VNode {
  const answer = useApi('runs', params);
  const { data } = answer;
  const isEmpty = data?.items.length === 0;
  const heading = (by: SortKey, label: string): VNode => <Heading {...{ by, label, params }} />;
  return (
    <ListFrame
      {...{ name: 'runs', params, store, answer, isEmpty, next: data?.next }}
      search="Search runs"
      none={<NoRuns path={store?.path} />}
      summary={data && !isEmpty && <TotalsBar filters={{ ...params, after: '', sort: '', order: '' }} />}
      filters={
        <>
          <Choice label="Status" value={params.status} options={STATUSES} onChange={setting('status')} />
          <Choice label="Approval" value={params.approval} options={APPROVALS} onChange={setting('approval')} />
          <Choice label="Tool" value={params.tool} options={store?.tools ?? []} onChange={setting('tool')} />
          <Choice label="Call outcome" value={params.outcome} options={OUTCOMES} onChange={setting('outcome')} />
          <Choice label="Check result" value={params.objection} options={CHECKS} onChange={setting('objection')} />
        </>
      }
    >
      <table class="table linked runs">
        <thead>
          <tr>
            {heading('status', 'Status')}
            {heading('agent', 'Agent')}
            <th>Input and answer</th>
            {heading('calls', 'Calls')}
            {heading('tokens', 'Tokens')}
            {heading('cost', 'Cost')}
            {heading('duration', 'Duration')}
            {heading('started', 'Started')}
          </tr>
        </thead>
        <tbody>
          {data?.items.map((run) => (
            <RunRow key={run.runId} run={run} />
          ))}
        </tbody>
      </table>
    </ListFrame>
  );
}
