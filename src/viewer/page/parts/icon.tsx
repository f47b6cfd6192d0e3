import type { VNode } from 'preact';

const RING = 'M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z';
const PAUSE = `${RING}M6.4 5.8v4.4M9.6 5.8v4.4`;

const PATHS = {
  succeeded: `${RING}M5.4 8.2l1.8 1.8 3.4-3.8`,
  failed: `${RING}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  refused: `${RING}M3.7 12.3l8.6-8.6`,
  unknown: `${RING}M6.3 6.4a1.75 1.75 0 1 1 2.4 1.6c-.5.3-.7.5-.7 1M8 11.2v.05`,
  interrupted: `${RING}M8 4.8v3.7M8 11v.05`,
  running: 'M8 1.75A6.25 6.25 0 1 1 1.75 8',
  paused: PAUSE,
  waiting: PAUSE,
  run: 'M4.5 5h7a2 2 0 0 1 2 2v4a2 2 0 0 1-2 2h-7a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2ZM8 5V2.5M6 8.5v1M10 8.5v1',
  completion: 'M8 2c.5 3.6 2.4 5.5 6 6-3.6.5-5.5 2.4-6 6-.5-3.6-2.4-5.5-6-6 3.6-.5 5.5-2.4 6-6Z',
  call: 'M5.2 4.5 2 8l3.2 3.5M10.8 4.5 14 8l-3.2 3.5M9 3.5l-2 9',
  chevron: 'M6 4l4 4-4 4',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.4 10.4l3.1 3.1',
  theme: `${RING}M8 1.75v12.5M8 5l2.6-2.6M8 8.3l4.6-4.5M8 11.6l6-5.8`,
  copy: 'M7 5.5h5A1.5 1.5 0 0 1 13.5 7v5a1.5 1.5 0 0 1-1.5 1.5H7A1.5 1.5 0 0 1 5.5 12V7A1.5 1.5 0 0 1 7 5.5ZM3 10.2a1.5 1.5 0 0 1-.5-1.2V4A1.5 1.5 0 0 1 4 2.5h5c.5 0 .9.2 1.2.5',
  done: 'M3.5 8.5l3 3 6-7',
  download: 'M8 2.5v8M4.8 7.5 8 10.7l3.2-3.2M3 13.5h10',
};

/** The name of an icon. Each state of a row, and each kind, has one. */
export type IconName = keyof typeof PATHS;

/** A small picture in the colour of its text. It is decoration, so words must go with it. */
export function Icon({ name }: { readonly name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
