import type { VNode } from 'preact';
import type { Params } from '../../filters.js';
import { METADATA_PARAM, timeText } from '../../wording.js';
import { Choice, Entry, type Option } from '../parts/controls.js';
import { setting } from '../route.js';

interface LabelProps {
  readonly params: Params;
  readonly agents: readonly string[];
  readonly chips: Readonly<Record<string, string | undefined>> | undefined;
}

const PERIODS: readonly Option[] = [
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
];

/** An absolute time, as set by a bar of the chart. Undefined for an age such as `7d`. */
const momentOf = (text = ''): string | undefined =>
  /^\d{4}-.+Z$/.test(text) && Date.parse(text) ? timeText(Date.parse(text)) : undefined;

function addMetadata(text: string): string | undefined {
  const [, key, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (key === undefined || value === undefined) return 'Give a key and a value, such as ticket=T-12.';
  setting(METADATA_PARAM + key.trim())(value.trim());
  return undefined;
}

/** The filters that every list has, and a chip for each filter that is set and has no control of its own. */
export function LabelFilters({ params, agents, chips }: LabelProps): VNode {
  const { since, until, owner } = params;
  const metadata = Object.entries(params).filter(([name]) => name.startsWith(METADATA_PARAM));
  const labels: Record<string, string | undefined> = {
    ...chips,
    until: until && `before ${momentOf(until) ?? until}`,
    owner: owner && `owner: ${owner}`,
    ...Object.fromEntries(metadata.map(([name, value]) => [name, `${name.slice(METADATA_PARAM.length)}=${value}`])),
  };
  const from = momentOf(since);
  return (
    <>
      <Choice label="Agent" value={params.agent} options={agents} onChange={setting('agent')} />
      <Choice
        label="Time"
        value={since}
        options={since && from ? [...PERIODS, [since, `From ${from}`]] : PERIODS}
        onChange={setting('since')}
      />
      <Entry label="Metadata, as key=value" onEnter={addMetadata} />
      {Object.entries(labels).map(
        ([name, label]) =>
          label && (
            <button key={name} type="button" class="chip" title="Remove this filter" onClick={() => setting(name)('')}>
              <span class="whole">{label}</span> <span aria-hidden="true">×</span>
            </button>
          ),
      )}
    </>
  );
}
