import type { VNode } from 'preact';
import type { ToolStats } from '../../../store/tool-stats.js';
import type { Params } from '../../filters.js';
import { countText, percentText, reasonText } from '../../wording.js';
import { Empty, Tag } from '../parts/parts.js';
import { listLink } from '../route.js';
import { useApi } from '../use-api.js';
import { ListFrame, type ListProps } from './list-frame.js';

const EFFECTS = ['unwrapped', 'refused', 'failed', 'unknown'] as const;

function Share({ part, whole, link }: { readonly part: number; readonly whole: number; readonly link: string }): VNode {
  if (part === 0) return <span class="faint">–</span>;
  return (
    <a href={link} title="List these calls">
      <span class="strong">{percentText(part, whole)}</span> <span class="faint">({countText(part)})</span>
      <span class="meter">
        <span style={{ width: `${(100 * part) / whole}%` }} />
      </span>
    </a>
  );
}

function ToolRow({ stats, params }: { readonly stats: ToolStats; readonly params: Params }): VNode {
  const { toolName: tool, model, calls } = stats;
  const link = (only: Params): string =>
    listLink('calls', { ...params, tool, ...(model === null ? { modelless: '1' } : { model }), ...only });
  const checked = (['asked', 'noted'] as const).map((effect) => ({
    effect,
    reason: '',
    path: '',
    count: stats[effect],
  }));
  return (
    <tr>
      <td class="who">
        <a class="item names strong" href={link({})}>
          {tool}
        </a>
        <div class="names faint">{model ?? 'no model'}</div>
      </td>
      <td class="number" data-label="Calls">
        <a href={link({})}>{countText(calls)}</a>
      </td>
      {EFFECTS.map((effect) => (
        <td key={effect} class={`share tone-${effect}`} data-label={effect}>
          <Share
            part={stats[effect]}
            whole={calls}
            link={link(effect === 'unwrapped' ? { effect } : { outcome: effect })}
          />
        </td>
      ))}
      <td class="words">
        {[...stats.reasons, ...checked.filter(({ count }) => count > 0)].map(({ effect, reason, path, count }) => (
          <a key={effect + reason + path} class="reason" href={link({ effect, reason, path })} title="List these calls">
            <span class="number faint">{countText(count)} ×</span>
            <Tag tone={effect}>{reason ? reasonText(reason) : `${effect} by a check`}</Tag>
            <span class="whole code">{path}</span>
          </a>
        ))}
      </td>
    </tr>
  );
}

/** For each tool and model, how often arguments were unwrapped or refused, and why. */
export function ToolsPage({ params, store }: ListProps): VNode {
  const answer = useApi('tools', params);
  return (
    <ListFrame
      {...{ name: 'tools', params, store, answer, isEmpty: answer.data?.length === 0 }}
      none={<Empty title="No tool calls yet" />}
      filters={<p class="muted">How each model calls each tool. Each figure opens its calls.</p>}
    >
      <table class="table tools">
        <thead>
          <tr>
            <th class="agent">Tool and model</th>
            <th class="number">Calls</th>
            {EFFECTS.map((effect) => (
              <th key={effect} class="share">
                {effect}
              </th>
            ))}
            <th>Why</th>
          </tr>
        </thead>
        <tbody>
          {answer.data?.map((stats) => (
            <ToolRow key={`${stats.toolName} ${stats.model}`} stats={stats} params={params} />
          ))}
        </tbody>
      </table>
    </ListFrame>
  );
}
