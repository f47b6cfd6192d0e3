import type { VNode } from 'preact';
import type { ToolStats } from '../../store/tool-stats.js';
import { countText, percentText, reasonText } from '../wording.js';
import { Choice, PERIODS } from './filters.js';
import { Empty, Failure, Tag } from './parts.js';
import { listLink, type Params, replaceRoute, runLink } from './route.js';
import type { ListProps } from './runs-page.js';
import { useApi } from './use-api.js';

const EFFECTS = ['unwrapped', 'refused', 'failed', 'unknown'] as const;

function Share(props: { readonly part: number; readonly whole: number; readonly link: string | undefined }): VNode {
  const { part, whole, link } = props;
  if (part === 0) return <span class="faint">–</span>;
  const figures = (
    <>
      <span class="strong">{percentText(part, whole)}</span> <span class="faint">({countText(part)})</span>
      <span class="meter">
        <span style={{ width: `${(100 * part) / whole}%` }} />
      </span>
    </>
  );
  return link ? (
    <a href={link} title="List these runs">
      {figures}
    </a>
  ) : (
    figures
  );
}

function ToolRow({ stats, params }: { readonly stats: ToolStats; readonly params: Params }): VNode {
  const runsLink = (outcome: string): string => listLink('runs', { ...params, tool: stats.toolName, outcome });
  return (
    <tr>
      <td>
        <a class="line strong" href={runsLink('')}>
          {stats.toolName}
        </a>
        <div class="line faint">{stats.model ?? 'no model'}</div>
      </td>
      <td class="number">{countText(stats.calls)}</td>
      {EFFECTS.map((effect) => (
        <td key={effect} class={`share tone-${effect}`}>
          <Share
            part={stats[effect]}
            whole={stats.calls}
            link={effect === 'unwrapped' ? undefined : runsLink(effect)}
          />
        </td>
      ))}
      <td>
        {stats.reasons.map(({ effect, reason, path, count, example }) => (
          <a
            key={effect + reason + path}
            class="reason"
            href={runLink(example.runId, example.sequence)}
            title="Show the latest"
          >
            <span class="number faint">{countText(count)} ×</span>
            <Tag tone={effect}>{reasonText(reason)}</Tag>
            <span class="line code">{path}</span>
          </a>
        ))}
      </td>
    </tr>
  );
}

/** For each tool and model, how often arguments were unwrapped or refused, and why. */
export function ToolsPage({ params, store }: ListProps): VNode {
  const { data: tools, problem } = useApi('tools', params);
  const set = (name: string) => (value: string) => replaceRoute(listLink('tools', { ...params, [name]: value }));
  return (
    <main class="list">
      <div class="toolbar">
        <p class="muted">How each model calls each tool. A reason links to the latest call that had it.</p>
        <span class="spacer" />
        <Choice label="Agent" value={params.agent} options={store?.agents ?? []} onChange={set('agent')} />
        <Choice label="Time" value={params.since} options={PERIODS} onChange={set('since')} />
      </div>
      <div class="scroll">
        <Failure problem={problem} />
        {tools?.length === 0 && <Empty title="No tool calls match" />}
        {tools && tools.length > 0 && (
          <table class="table tools">
            <thead>
              <tr>
                <th>Tool and model</th>
                <th class="number">Calls</th>
                {EFFECTS.map((effect) => (
                  <th key={effect} class="share">
                    {effect}
                  </th>
                ))}
                <th>Why unwrapped or refused</th>
              </tr>
            </thead>
            <tbody>
              {tools.map((stats) => (
                <ToolRow key={`${stats.toolName} ${stats.model}`} stats={stats} params={params} />
              ))}
            </tbody>
          </table>
        )}
      </div>
    </main>
  );
}
