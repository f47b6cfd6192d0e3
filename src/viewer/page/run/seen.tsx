import type { VNode } from 'preact';
import type { OutlineRow } from '../../outline.js';
import type { SeenPart } from '../../seen.js';
import { countText, plural, tokensText } from '../../wording.js';
import { Toggle } from '../parts/controls.js';
import { Icon } from '../parts/icon.js';
import { Facts, Failure, Section, Tag } from '../parts/parts.js';
import { runLink } from '../route.js';
import { useApi } from '../use-api.js';

/** Whether the waterfall dims what the call could not see. */
export interface Dimming {
  readonly dimming: boolean;
  onDimming(on: boolean): void;
}

function Part({ part: { where, count, calls } }: { readonly part: SeenPart }): VNode {
  return (
    <div>
      <h4 class="seen-call faint">{where}</h4>
      {calls.toReversed().map(({ runId, agentName, sequence, toolName, outcome, told }) => (
        <a
          key={`${runId} ${sequence}`}
          class="seen-call"
          href={runLink(runId, sequence)}
          title={`${toolName}, called by ${agentName}`}
        >
          <span class="number faint">{sequence}</span>
          <span class={`toned tone-${outcome}`}>
            <Icon name={outcome} />
          </span>
          <span class="line name strong">{toolName}</span>
          {outcome !== 'succeeded' && <Tag tone={outcome}>{outcome}</Tag>}
          <span class="line note faint">{told}</span>
        </a>
      ))}
      {count > calls.length && <p class="seen-call faint">… and {plural(count - calls.length, 'earlier call')}</p>}
    </div>
  );
}

/** What was on record when a call started. */
export function SeenSection({ row, dimming, onDimming }: Dimming & { readonly row: OutlineRow }): VNode {
  const { data: seen, problem } = useApi('seen', { run: row.runId, step: String(row.sequence) });
  const pending = seen?.pendingCompletion ?? null;
  return (
    <Section title="What the tool could see" aside={<Toggle label="Dim the rest" on={dimming} onChange={onDimming} />}>
      <Failure problem={problem} />
      {seen && (
        <div class="box seen">
          <Facts
            facts={{
              'Tool calls': countText(seen.toolCalls),
              Completions: countText(seen.chatCompletions),
              Pending: pending === null ? 'none' : <a href={runLink(row.runId, pending)}>step {pending}</a>,
              'Sub-runs': countText(seen.subRuns),
              'Earlier runs': countText(seen.earlierRuns),
              'Tokens so far': tokensText(seen.totalTokenUsage),
            }}
          />
          {seen.gap && <p class="gap muted">{seen.gap}</p>}
          {seen.parts.map((part) => (
            <Part key={part.where} part={part} />
          ))}
        </div>
      )}
    </Section>
  );
}
