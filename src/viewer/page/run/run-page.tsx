import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Params } from '../../filters.js';
import type { Outline, OutlineRow } from '../../outline.js';
import { countText, shortId, timeText, tokensText } from '../../wording.js';
import { useKeys } from '../keys.js';
import { Icon } from '../parts/icon.js';
import { CopyButton, Elapsed, Facts, Failure, State } from '../parts/parts.js';
import { chatLink, queryOf } from '../route.js';
import { safeText } from '../safe-text.js';
import { useApi } from '../use-api.js';
import { Panel } from './panel.js';
import { Steps } from './steps.js';

/** The page that the reader came from. */
export interface Back {
  readonly label: string;
  readonly link: string;
}

interface RunProps {
  /** An id or the start of one, of the top-level run or of one below it. */
  readonly runId: string;
  readonly step: string;
  readonly params: Params;
  readonly back: Back;
}

function rowAt({ rows }: Outline, runId: string, step: string): OutlineRow | undefined {
  const runs = rows.filter(({ kind }) => kind === 'run');
  const run = runs.find((row) => row.runId === runId) ?? runs.find((row) => row.runId.startsWith(runId));
  if (!run || step === '') return run;
  const steps = rows.filter(({ sequence }) => sequence === Number(step));
  return steps.find((row) => row.runId === run.runId) ?? steps[0];
}

function RunHeader({
  outline: { rows, cost },
  back,
  at,
}: {
  readonly outline: Outline;
  readonly back: Back;
  readonly at: string;
}): VNode {
  const [{ name, runId, state, startedAt, tokens }] = rows;
  const calls = rows.filter(({ kind }) => kind === 'call');
  const paused = calls.filter((call) => call.state === 'waiting' || call.state === 'paused').length;
  return (
    <header class="run-header">
      <div class="title">
        <a href={back.link} class="muted">
          {back.label}
        </a>
        <Icon name="chevron" />
        <h1 class="names">{name}</h1>
        <State state={state} />
        <span class="code faint line">{shortId(runId)}</span>
        <CopyButton label="Copy the run's id" text={runId} />
      </div>
      <Facts
        facts={{
          Started: timeText(startedAt),
          Duration: <Elapsed {...rows[0]} />,
          Completions: countText(rows.filter(({ kind }) => kind === 'completion').length),
          'Tool calls': countText(calls.length - paused) + (paused > 0 ? `, and ${countText(paused)} paused` : ''),
          Tokens: tokens && tokensText(tokens),
          Cost: cost,
        }}
      />
      <div class="actions">
        <a class="button" href={chatLink(at)}>
          Chat
        </a>
        <a class="button" href={`api/record${queryOf({ run: runId })}`} download={`run-${shortId(runId)}.json`}>
          <Icon name="download" />
          JSON
        </a>
      </div>
    </header>
  );
}

/** One run: its waterfall, and the details of the row that the address names. */
export function RunPage({ runId, step, params, back }: RunProps): VNode {
  // Moving among the runs of one tree does not load it again.
  const loaded = useRef<{ run: string; outline?: Outline }>({ run: runId }).current;
  if (!loaded.outline || !rowAt(loaded.outline, runId, '')) loaded.run = runId;
  const { data: outline, problem } = useApi('outline', { run: loaded.run });
  loaded.outline = outline;
  const [dimming, setDimming] = useState(false);
  const name = outline?.rows[0].name;
  useEffect(() => {
    if (name) document.title = `${safeText(name.slice(0, 100))} · onrecord`;
    return () => {
      document.title = 'onrecord';
    };
  }, [name]);
  useKeys({
    Escape: () =>
      document.activeElement?.closest('.panel')
        ? document.querySelector<HTMLElement>('.waterfall')?.focus()
        : location.assign(back.link),
  });

  if (!outline) {
    return (
      <main>
        <Failure problem={problem} />
      </main>
    );
  }
  const selected = rowAt(outline, runId, step);
  return (
    <main key={outline.rows[0].runId} class="run">
      <RunHeader outline={outline} back={back} at={selected?.runId ?? runId} />
      <Steps rows={outline.rows} selected={selected} dimming={dimming} />
      <Panel run={selected?.runId ?? runId} step={step} params={params} dimming={dimming} onDimming={setDimming} />
    </main>
  );
}
