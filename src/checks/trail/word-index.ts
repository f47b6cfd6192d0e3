/** The index of the first of some ascending numbers that is at least `least`. */
export function firstAtLeast(numbers: readonly number[], least: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((numbers[middle] as number) >= least) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Finds the few texts that can hold a value, by the words in them. */
export class WordIndex<Item> {
  readonly #items: Item[] = [];
  /** Most words are in one text only, and a number takes less room than a list. */
  readonly #places = new Map<string, number | number[]>();
  /** For each asker and question, how many of the first items are known not to fit. */
  readonly #searched = new WeakMap<object, Map<string, number>>();

  add(item: Item, words: Iterable<string>): void {
    const place = this.#items.push(item) - 1;
    for (const word of words) {
      const places = this.#places.get(word);
      if (places === undefined) this.#places.set(word, place);
      else if (typeof places !== 'number') places.at(-1) === place || places.push(place);
      else if (places !== place) this.#places.set(word, [places, place]);
    }
  }

  /**
   * The first item that `fits`, among those that may have all the words of one of these lists.
   * Every item has all the words of an empty list.
   * @param repeat Names a search whose `fits` always gives the same answers, so that it goes on from where it last was.
   */
  find(
    wordLists: readonly (readonly string[])[],
    fits: (item: Item, words: readonly string[]) => boolean,
    repeat?: { readonly asker: object; readonly question: string },
  ): Item | undefined {
    const searched = repeat && (this.#searched.get(repeat.asker) ?? new Map<string, number>());
    const start = (repeat && searched?.get(repeat.question)) ?? 0;
    let first = this.#items.length;
    for (const words of wordLists) {
      const places = this.#rarest(words);
      for (let index = places ? firstAtLeast(places, start) : start; ; index++) {
        const place = places ? (places[index] ?? first) : index;
        if (place >= first) break;
        if (fits(this.#items[place] as Item, words)) first = place;
      }
    }
    if (repeat && searched) this.#searched.set(repeat.asker, searched.set(repeat.question, first));
    return this.#items[first];
  }

  #rarest(words: readonly string[]): readonly number[] | undefined {
    let rarest: readonly number[] | undefined;
    for (const word of words) {
      const found = this.#places.get(word) ?? [];
      const places = typeof found === 'number' ? [found] : found;
      if (!rarest || places.length < rarest.length) rarest = places;
    }
    return rarest;
  }
}
