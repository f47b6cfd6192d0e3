import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Api } from '../../api.js';
import type { Params } from '../../filters.js';
import { useKeys } from '../keys.js';
import { Search, Toggle } from '../parts/controls.js';
import { Empty, Failure } from '../parts/parts.js';
import { type ListName, linkWith, listLink, setting } from '../route.js';
import type { Answer } from '../use-api.js';
import { usePlace } from '../use-place.js';
import { LabelFilters } from './label-filters.js';

/** What a page that lists things is given. */
export interface ListProps {
  readonly params: Params;
  readonly store: Api['store'] | undefined;
}

interface FrameProps extends ListProps {
  readonly name: ListName;
  readonly answer: Answer<unknown>;
  /** The words for its search field, if it has one. */
  readonly search?: string;
  /** Its own filters. They come before those that every list has. */
  readonly filters?: ComponentChildren;
  /** The parameters that are shown as chips, since they have no control. */
  readonly chips?: Readonly<Record<string, string | undefined>>;
  readonly summary?: ComponentChildren;
  /** What to show in place of an empty list with no filters. */
  readonly none: ComponentChildren;
  readonly isEmpty: boolean;
  readonly next?: Params | undefined;
  readonly children?: ComponentChildren;
}

function moveFocus(by: number): void {
  const links = [...document.querySelectorAll<HTMLElement>('.items :is(.item, .finding)')];
  const index = links.indexOf(document.activeElement as HTMLElement);
  links[Math.max(0, index + by)]?.focus();
}

function Pages({ params, next }: Pick<FrameProps, 'params' | 'next'>): VNode {
  const [first, further] = params.sort ? ['First page', 'Next page'] : ['Newest', 'Older'];
  return (
    <nav class="pages" aria-label="Pages">
      {(params.after || params.skip) && (
        <a class="button" href={linkWith({})}>
          {first}
        </a>
      )}
      {next && (
        <a class="button" href={linkWith(next)}>
          {further}
        </a>
      )}
    </nav>
  );
}

/** What every list has: its filters, its keys, its pages, and the place that the reader left it at. */
export function ListFrame(props: FrameProps): VNode {
  const { name, params, store, answer, search, isEmpty } = props;
  const { isCurrent } = answer;
  const element = usePlace(listLink(name, params), isCurrent, (box) => box.scrollTo(0, 0));
  const [down, up] = [() => moveFocus(1), () => moveFocus(-1)];
  useKeys({ j: down, ArrowDown: down, k: up, ArrowUp: up });
  // Enter can come before the results do. The focus then follows them, unless the search has changed again.
  const [leftAt, setLeftAt] = useState<string>();
  useLayoutEffect(() => {
    const field = document.activeElement as HTMLInputElement;
    if (leftAt === undefined || !isCurrent) return;
    setLeftAt(undefined);
    if (field.value === leftAt) moveFocus(1);
  }, [leftAt, isCurrent]);

  const isFiltered = Object.keys(params).some((key) => key !== 'sort' && key !== 'order');
  return (
    <main class="list" ref={element}>
      <h1 class="unseen">{name}</h1>
      <div class="toolbar">
        {search && <Search label={search} value={params.search} onChange={setting('search')} onLeave={setLeftAt} />}
        {search && (
          <Toggle
            label="Also in calls and messages"
            on={Boolean(params.deep)}
            onChange={(on) => setting('deep')(on ? '1' : '')}
          />
        )}
        {props.filters}
        <LabelFilters params={params} agents={store?.agents ?? []} chips={props.chips} />
      </div>
      {props.summary}
      <div class="items" aria-busy={!isCurrent}>
        <Failure problem={answer.problem} />
        {answer.data !== undefined && !isEmpty && props.children}
        {isEmpty && !isFiltered && props.none}
        {isEmpty && isFiltered && (
          <Empty title={`No ${name} match`}>
            <a href={listLink(name)}>Clear the filters</a>
          </Empty>
        )}
      </div>
      <Pages params={params} next={props.next} />
    </main>
  );
}
