import type { VNode } from 'preact';
import type { ListedCall } from '../../../store/calls.js';
import { OUTCOMES } from '../../../store/query-values.js';
import { plural, reasonText } from '../../wording.js';
import { Choice } from '../parts/controls.js';
import { Empty, State, Tag, When } from '../parts/parts.js';
import { runLink, setting } from '../route.js';
import { useApi } from '../use-api.js';
import { ListFrame, type ListProps } from './list-frame.js';

function CallRow({ call }: { readonly call: ListedCall }): VNode {
  const effects = new Set(call.notes.map(([effect]) => effect).filter((effect) => effect !== 'refused'));
  return (
    <tr>
      <td>
        <State state={call.outcome} />
      </td>
      <td class="who">
        <a href={runLink(call.runId, call.sequence)} class="item names strong">
          {call.toolName}
        </a>
        <div class="names faint">
          {call.agentName} · {call.model ?? 'no model'}
        </div>
      </td>
      <td class="words">
        <div class="line">
          {[...effects].map((effect) => (
            <Tag key={effect} tone={effect}>
              {effect}
            </Tag>
          ))}{' '}
          <span class="code">{call.sent}</span>
        </div>
        <div class="line faint">{call.told}</div>
      </td>
      <When time={call.startedAt} />
    </tr>
  );
}

/** The calls behind a figure of the tools page. */
export function CallsPage({ params, store }: ListProps): VNode {
  const answer = useApi('calls', params);
  const { data } = answer;
  const { model, modelless, effect, reason, path } = params;
  const chips = {
    model: model && `model: ${model}`,
    modelless: modelless && 'no model',
    effect: effect && `${effect}${reason ? `: ${reasonText(reason)}` : ''}${path ? ` at ${path}` : ''}`,
  };
  return (
    <ListFrame
      {...{ name: 'calls', params, store, answer, chips, isEmpty: data?.items.length === 0, next: data?.next }}
      none={<Empty title="No tool calls yet" />}
      summary={data && data.count > 0 && <h2 class="count">{plural(data.count, 'call')}</h2>}
      filters={
        <>
          <Choice label="Tool" value={params.tool} options={store?.tools ?? []} onChange={setting('tool')} />
          <Choice label="Outcome" value={params.outcome} options={OUTCOMES} onChange={setting('outcome')} />
        </>
      }
    >
      <table class="table linked calls">
        <thead>
          <tr>
            <th class="status">Outcome</th>
            <th class="agent">Tool, agent and model</th>
            <th>Arguments and result</th>
            <th class="number">Started</th>
          </tr>
        </thead>
        <tbody>
          {data?.items.map((call) => (
            <CallRow key={`${call.runId} ${call.sequence}`} call={call} />
          ))}
        </tbody>
      </table>
    </ListFrame>
  );
}
