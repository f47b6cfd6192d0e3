import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { useKeys } from '../keys.js';
import { Icon } from './icon.js';

/** A value, and the words for it. */
export type Option = string | readonly [value: string, label: string];

interface FilterProps {
  readonly label: string;
  readonly value: string | undefined;
  onChange(value: string): void;
}

const TYPING_PAUSE_MS = 150;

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

/** A field whose text counts once Enter is pressed. `onEnter` gives back what is wrong with it, if anything is. */
export function Entry({
  label,
  onEnter,
}: {
  readonly label: string;
  onEnter(text: string): string | undefined;
}): VNode {
  function onKeyDown({ key, isComposing, currentTarget }: KeyboardEvent): void {
    const field = currentTarget as HTMLInputElement;
    if (key !== 'Enter' || isComposing) return;
    field.setCustomValidity(onEnter(field.value) ?? '');
    if (field.reportValidity()) field.value = '';
  }
  return (
    <input
      class="field"
      aria-label={label}
      placeholder={label}
      onKeyDown={onKeyDown}
      onInput={(event) => event.currentTarget.setCustomValidity('')}
    />
  );
}

/**
 * A search field, which `/` focuses. Enter or the down arrow searches at once, and asks to leave for the results. The
 * field owns its text: `value` replaces that only when something else has changed it, such as a link.
 */
export function Search({ label, value = '', onChange, onLeave }: FilterProps & { onLeave(text: string): void }): VNode {
  const field = useRef<HTMLInputElement>(null);
  const typing = useRef({ sent: '', timer: 0 }).current;
  useKeys({ '/': () => field.current?.select() });
  useLayoutEffect(() => {
    if (!field.current || value === typing.sent) return;
    clearTimeout(typing.timer);
    typing.sent = value;
    field.current.value = value;
  }, [value, typing]);
  useLayoutEffect(() => () => clearTimeout(typing.timer), [typing]);

  function send(): void {
    clearTimeout(typing.timer);
    if (!field.current || field.current.value === typing.sent) return;
    typing.sent = field.current.value;
    onChange(typing.sent);
  }
  function onInput(): void {
    clearTimeout(typing.timer);
    typing.timer = window.setTimeout(send, TYPING_PAUSE_MS);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (!['Enter', 'ArrowDown', 'Escape'].includes(event.key) || event.isComposing || !field.current) return;
    event.preventDefault();
    if (event.key === 'Escape') field.current.value = '';
    send();
    onLeave(typing.sent);
  }
  return (
    <label class="search">
      <Icon name="search" />
      <input ref={field} type="search" aria-label={label} placeholder={label} onInput={onInput} onKeyDown={onKeyDown} />
      <kbd>/</kbd>
    </label>
  );
}
