import type { VNode } from 'preact';
import type { RunSummary } from '../../store/query.js';
import { OBJECTIONS, OUTCOMES, STATUSES } from '../../store/query-values.js';
import type { Api } from '../api.js';
import { countText, durationText, objectionsText, plural, shortId, timeText } from '../wording.js';
import { Choice, PERIODS, Search, Toggle } from './filters.js';
import { useKeys } from './keys.js';
import { Empty, Failure, NoRuns, State, Tag } from './parts.js';
import { listLink, type Params, replaceRoute, runLink } from './route.js';
import { useApi } from './use-api.js';

/** What a page that lists things is given. */
export interface ListProps {
  readonly params: Params;
  readonly store: Api['store'] | undefined;
}

const PAGE_SIZE = 50;
const CHECKS = OBJECTIONS.map((kind) => [kind, kind === 'any' ? 'refuse, ask or note' : kind] as const);

function moveFocus(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('.runs tbody a')];
  const index = links.indexOf(document.activeElement as HTMLElement);
  links[Math.max(0, index + by)]?.focus();
}

function RunRow({ run }: { readonly run: RunSummary }): VNode {
  const [day, time] = timeText(run.startedAt).split(' ');
  const objections = objectionsText(run);
  return (
    <tr>
      <td>
        <State state={run.status} />
      </td>
      <td>
        <a href={runLink(run.runId)} class="line strong">
          {run.agentName}
        </a>
        <div class="line faint">
          <span class="code">{shortId(run.runId)}</span>
          {run.subRunCount > 0 && ` · ${plural(run.subRunCount, 'sub-run')}`}
        </div>
      </td>
      <td>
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
      <td class="number">
        {run.unsuccessfulCallCount > 0 && <Tag tone="refused">{countText(run.unsuccessfulCallCount)} not ok</Tag>}{' '}
        <span class="figure">{countText(run.toolCallCount)}</span>
      </td>
      <td class="number">{countText(run.totalTokens)}</td>
      <td class="number">{durationText(run.durationMs)}</td>
      <td class="number">
        <div>{time}</div>
        <div class="faint">{day}</div>
      </td>
    </tr>
  );
}

function RunTable({ runs, params }: { readonly runs: readonly RunSummary[]; readonly params: Params }): VNode {
  const after = runs[PAGE_SIZE] && runs[PAGE_SIZE - 1]?.runId;
  return (
    <>
      <table class="table runs">
        <thead>
          <tr>
            <th>Status</th>
            <th>Agent</th>
            <th>Input and answer</th>
            <th class="number">Tool calls</th>
            <th class="number">Tokens</th>
            <th class="number">Duration</th>
            <th class="number">Started</th>
          </tr>
        </thead>
        <tbody>
          {runs.slice(0, PAGE_SIZE).map((run) => (
            <RunRow key={run.runId} run={run} />
          ))}
        </tbody>
      </table>
      <nav class="pages" aria-label="Pages">
        {params.after && (
          <a class="button" href={listLink('runs', { ...params, after: '' })}>
            Newest
          </a>
        )}
        {after && (
          <a class="button" href={listLink('runs', { ...params, after })}>
            Older
          </a>
        )}
      </nav>
    </>
  );
}

/** The list of runs, with its filters. */
export function RunsPage({ params, store }: ListProps): VNode {
  const { data: runs, problem } = useApi('runs', { ...params, limit: String(PAGE_SIZE + 1) });
  const set = (name: string) => (value: string) =>
    replaceRoute(listLink('runs', { ...params, after: '', [name]: value }));
  const [down, up] = [() => moveFocus(1), () => moveFocus(-1)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up });
  return (
    <main class="list">
      <div class="toolbar">
        <Search label="Search runs" value={params.search} onChange={set('search')} onLeave={down} />
        <Toggle
          label="Also in calls and messages"
          on={Boolean(params.deep)}
          onChange={(on) => set('deep')(on ? '1' : '')}
        />
        <span class="spacer" />
        <Choice label="Agent" value={params.agent} options={store?.agents ?? []} onChange={set('agent')} />
        <Choice label="Status" value={params.status} options={STATUSES} onChange={set('status')} />
        <Choice label="Tool" value={params.tool} options={store?.tools ?? []} onChange={set('tool')} />
        <Choice label="Call outcome" value={params.outcome} options={OUTCOMES} onChange={set('outcome')} />
        <Choice label="Check result" value={params.objection} options={CHECKS} onChange={set('objection')} />
        <Choice label="Time" value={params.since} options={PERIODS} onChange={set('since')} />
      </div>
      <div class="scroll" key={params.after}>
        <Failure problem={problem} />
        {runs && runs.length > 0 && <RunTable runs={runs} params={params} />}
        {runs?.length === 0 &&
          (Object.keys(params).length === 0 ? (
            <NoRuns />
          ) : (
            <Empty title="No runs match">
              <a href={listLink('runs')}>Clear the filters</a>
            </Empty>
          ))}
      </div>
    </main>
  );
}
