/** Finds the few texts that can hold a value, by the words in them. */
export class WordIndex<Item> {
  readonly #items: Item[] = [];
  /** Most words are in one text only, and a number takes less room than a list. */
  readonly #places = new Map<string, number | number[]>();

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
   */
  find(wordLists: readonly (readonly string[])[], fits: (item: Item) => boolean): Item | undefined {
    let first = this.#items.length;
    for (const words of wordLists) {
      for (const place of this.#rarest(words)) {
        if (place >= first) break;
        if (fits(this.#items[place] as Item)) first = place;
      }
    }
    return this.#items[first];
  }

  #rarest(words: readonly string[]): Iterable<number> {
    let rarest: readonly number[] | undefined;
    for (const word of words) {
      const found = this.#places.get(word) ?? [];
      const places = typeof found === 'number' ? [found] : found;
      if (!rarest || places.length < rarest.length) rarest = places;
    }
    return rarest ?? this.#items.keys();
  }
}
