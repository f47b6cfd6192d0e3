import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface Place {
  readonly top: number;
  /** The link that had the focus, and how far down the window it was. */
  readonly link?: { readonly href: string; readonly y: number } | undefined;
}

/** By address. */
const places = new Map<string, Place>();

const linksIn = (box: Element): HTMLElement[] => [...box.querySelectorAll<HTMLElement>('a[href]')];

function restore(box: HTMLElement, { top, link }: Place): void {
  box.scrollTop = top;
  const distance = (each: Element): number => Math.abs(each.getBoundingClientRect().top - (link?.y ?? 0));
  const [again] = linksIn(box)
    .filter((each) => each.getAttribute('href') === link?.href)
    .sort((a, b) => distance(a) - distance(b));
  if (!again || !link) return;
  again.focus({ preventScroll: true });
  // Newer rows may have come in above it.
  box.scrollTop += again.getBoundingClientRect().top - link.y;
}

/**
 * Remembers how far an element is scrolled and which of its links has the focus, and goes back there when the reader
 * returns to the address.
 * @param ready Whether the content for the address is in the element.
 * @param otherwise Is called instead on the first visit.
 */
export function usePlace(
  address: string,
  ready: boolean,
  otherwise: (box: HTMLElement) => void,
): RefObject<HTMLElement | null> {
  const element = useRef<HTMLElement>(null);
  const start = useRef(otherwise);
  start.current = otherwise;
  useLayoutEffect(() => {
    const box = element.current;
    if (!box || !ready) return undefined;
    const place = places.get(address);
    // Someone who is changing a filter stays at it.
    if (!document.activeElement?.matches('input, select, button')) place ? restore(box, place) : start.current(box);
    function remember({ type, target }: Event): void {
      // Safari gives a link no focus when it is clicked.
      const anchor = (type === 'click' ? (target as Element) : document.activeElement)?.closest('a[href]');
      const link = anchor && { href: anchor.getAttribute('href') as string, y: anchor.getBoundingClientRect().top };
      places.set(address, { top: box?.scrollTop ?? 0, link: link ?? undefined });
    }
    const leaving = new AbortController();
    for (const type of ['scroll', 'focusin', 'click']) box.addEventListener(type, remember, { signal: leaving.signal });
    return () => leaving.abort();
  }, [address, ready]);
  return element;
}
