// Any text on the page may come from a record. It is made safe here, on its one way in, so that no view can forget to.
import { type ComponentChildren, Fragment, options } from 'preact';
import { shorten } from '../../values/shorten.js';
import { harmless } from '../wording.js';

/** The most that is laid out as one piece. Emoji are slow to lay out, and a megabyte of them would freeze the tab. */
export const MAX_PIECE = 3000;

/** Text that can't reorder what is around it, and is short enough to lay out. `LongText` shows the rest of a long one. */
export function safeText(text: string): string {
  return harmless(shorten(text, MAX_PIECE));
}

function safeChildren(children: ComponentChildren): ComponentChildren {
  if (Array.isArray(children)) return children.map(safeChildren);
  return typeof children === 'string' ? safeText(children) : children;
}

/** From now on, each element's text and tooltip goes through `safeText`. */
export function makeAllTextSafe(): void {
  options.vnode = ({ type, props }) => {
    if (typeof type !== 'string' && type !== Fragment) return;
    const own: { children?: ComponentChildren; title?: unknown } = props;
    own.children = safeChildren(own.children);
    if (typeof own.title === 'string') own.title = safeText(own.title);
  };
}
