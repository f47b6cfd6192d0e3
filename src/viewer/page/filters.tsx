import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Icon } from './icon.js';
import { useKeys } from './keys.js';

/** A value, and the words for it. */
export type Option = string | readonly [value: string, label: string];

interface FilterProps {
  readonly label: string;
  readonly value: string | undefined;
  onChange(value: string): void;
}

const TYPING_PAUSE_MS = 150;

/** The choices for `since`. */
export const PERIODS: readonly Option[] = [
  ['1h', 'Last hour'],
  ['24h', 'Last 24 hours'],
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
];

/** A filter with a list of values. A value from a link is shown even if it is not among them. */
export function Choice({
  label,
  value = '',
  options,
  onChange,
}: FilterProps & { readonly options: readonly Option[] }): VNode {
  const labels = new Map(options.map((option) => (typeof option === 'string' ? [option, option] : option)));
  if (value && !labels.has(value)) labels.set(value, value);
  return (
    <select
      aria-label={label}
      class={value && 'set'}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      <option value="">Any {label.toLowerCase()}</option>
      {[...labels].map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}

/** A filter that is on or off. */
export function Toggle(props: { readonly label: string; readonly on: boolean; onChange(on: boolean): void }): VNode {
  return (
    <label class="toggle">
      <input type="checkbox" checked={props.on} onChange={(event) => props.onChange(event.currentTarget.checked)} />
      {props.label}
    </label>
  );
}

/** A search field, which `/` focuses. Enter or the down arrow leaves it for the results. */
export function Search({ label, value = '', onChange, onLeave }: FilterProps & { onLeave(): void }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState<string>();
  useKeys({ '/': () => field.current?.select() });
  useEffect(() => {
    if (typed === value) setTyped(undefined);
    if (typed === undefined || typed === value) return undefined;
    const timer = setTimeout(() => onChange(typed), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  });
  function onKeyDown(event: KeyboardEvent): void {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key) || event.isComposing) return;
    event.preventDefault();
    if (event.key === 'Escape') setTyped('');
    field.current?.blur();
    onLeave();
  }
  return (
    <label class="search">
      <Icon name="search" />
      <input
        ref={field}
        type="search"
        aria-label={label}
        placeholder={label}
        value={typed ?? value}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <kbd>/</kbd>
    </label>
  );
}
