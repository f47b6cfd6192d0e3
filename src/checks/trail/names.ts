const WORD = /\p{Lu}{2,}s?(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{L}+|\d+/gu;

/** The words of a name in any style, in lower case: `orderIDs`, `order_ids` and `Order.ids` all give `order` and `ids`. */
export function wordsOfName(name: string): string[] {
  return (name.match(WORD) ?? []).map((word) => word.toLowerCase());
}
