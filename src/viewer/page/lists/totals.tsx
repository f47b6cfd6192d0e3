import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Totals, TotalsOverTime } from '../../../store/totals.js';
import type { Params } from '../../filters.js';
import { costText, countText, durationText, plural, timeText } from '../../wording.js';
import { linkWith } from '../route.js';
import { useApi } from '../use-api.js';

interface Figure {
  size(totals: Totals): number;
  text(totals: Totals): string;
}

const FIGURES = {
  Runs: { size: ({ runs }) => runs, text: ({ runs }) => countText(runs) },
  Failures: { size: ({ failures }) => failures, text: ({ failures }) => countText(failures) },
  Tokens: { size: ({ tokens }) => tokens, text: ({ tokens }) => countText(tokens) },
  Cost: { size: ({ cost }) => Number(cost), text: costText },
  Time: { size: ({ durationMs }) => durationMs, text: ({ durationMs }) => durationText(durationMs) },
} satisfies Record<string, Figure>;

type FigureName = keyof typeof FIGURES;

const LEAST_BARS = 24;

function Chart({
  totals: { periods, periodMs },
  name,
}: {
  readonly totals: TotalsOverTime;
  readonly name: FigureName;
}): VNode {
  const { size, text } = FIGURES[name];
  const end = (periods.at(-1)?.start ?? 0) + periodMs;
  const start = Math.min(periods[0]?.start ?? 0, end - LEAST_BARS * periodMs);
  const most = Math.max(...periods.map(size)) || 1;
  const percent = (part: number, whole: number): string => `${(100 * part) / whole}%`;
  return (
    <figure class="chart">
      <div class="bars">
        {periods.map((period) => {
          const label = `${name} from ${timeText(period.start)}: ${text(period)}`;
          const [since, until] = [period.start, period.start + periodMs].map((time) =>
            new Date(time).toISOString(),
          ) as [string, string];
          const place = { left: percent(period.start - start, end - start), width: percent(periodMs, end - start) };
          return (
            // The bars are not tab stops. Otherwise it would take sixty key presses to reach the list.
            <a
              key={since}
              href={linkWith({ since, until })}
              title={label}
              aria-label={label}
              tabIndex={-1}
              style={place}
            >
              {size(period) > 0 && (
                <span
                  class={name === 'Failures' ? 'tone-failed' : 'tone-completion'}
                  style={{ height: percent(size(period), most) }}
                >
                  {name === 'Runs' && (
                    <span class="tone-failed" style={{ height: percent(period.failures, period.runs) }} />
                  )}
                </span>
              )}
            </a>
          );
        })}
      </div>
      <figcaption class="faint">
        <span>{timeText(start)}</span>
        <span>
          {name} per {durationText(periodMs).replace(/ 0 \w+$/, '')}
        </span>
        <span>{timeText(end)}</span>
      </figcaption>
    </figure>
  );
}

/** The totals of the matching runs, with a chart of the selected total over time. */
export function TotalsBar({ filters }: { readonly filters: Params | undefined }): VNode {
  const { data: totals, isCurrent } = useApi('totals', filters);
  const [chosen, setChosen] = useState<FigureName>('Runs');
  return (
    <section class="totals" aria-label="Totals" aria-busy={!isCurrent}>
      <div class="figures">
        {(Object.keys(FIGURES) as FigureName[]).map((name) => (
          <button key={name} type="button" aria-pressed={name === chosen} onClick={() => setChosen(name)}>
            <span class="faint">{name}</span>
            <strong class="whole">{totals ? FIGURES[name].text(totals) : '…'}</strong>
            <span class="faint">
              {name === 'Cost' && totals?.unpriced ? `${plural(totals.unpriced, 'run')} unknown` : ''}
            </span>
          </button>
        ))}
      </div>
      {totals && totals.runs > 0 ? <Chart totals={totals} name={chosen} /> : <div class="chart" />}
    </section>
  );
}
