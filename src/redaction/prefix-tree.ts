interface Branch {
  /** The characters that lead to it from the branch above. */
  label: string;
  endsWord: boolean;
  below: Map<number, Branch> | undefined;
}

/** What starts at one place in a text, as lengths. */
export interface Match {
  /** The longest word that is there in full, or 0. */
  readonly whole: number;
  /** The longest start of a word that is there. */
  readonly begun: number;
}

const START_LENGTH = 3;

const hashAt = (text: string, at: number): number =>
  (text.charCodeAt(at) * 1681 + text.charCodeAt(at + 1) * 41 + text.charCodeAt(at + 2)) & 0xffff;

function sharedLength(label: string, text: string, at: number): number {
  let length = 0;
  while (length < label.length && label.charCodeAt(length) === text.charCodeAt(at + length)) length++;
  return length;
}

/**
 * Words to look for in a text. Neither adding one nor searching costs more as their number grows, whereas one pattern
 * for them all would have to be compiled again for each new word.
 */
export class PrefixTree {
  readonly #root: Branch = { label: '', endsWord: false, below: undefined };
  /** The hashes of the words' first characters, which rule out most places in a text at a glance. */
  readonly #starts = new Uint8Array(0x10000);
  #hasShortWord = false;

  add(word: string): void {
    if (word.length < START_LENGTH) this.#hasShortWord = true;
    else this.#starts[hashAt(word, 0)] = 1;
    let branch = this.#root;
    for (let at = 0; at < word.length; at += branch.label.length) {
      branch.below ??= new Map();
      const next = branch.below.get(word.charCodeAt(at)) ?? {
        label: word.slice(at),
        endsWord: false,
        below: undefined,
      };
      branch.below.set(word.charCodeAt(at), next);
      const shared = sharedLength(next.label, word, at);
      if (shared < next.label.length) {
        const rest = { ...next, label: next.label.slice(shared) };
        next.label = next.label.slice(0, shared);
        next.endsWord = false;
        next.below = new Map([[rest.label.charCodeAt(0), rest]]);
      }
      branch = next;
    }
    branch.endsWord = true;
  }

  /** The first place at or after `from` where a word may start, or else the text's length. */
  nextCandidate(text: string, from: number): number {
    if (this.#hasShortWord) return from;
    for (let at = from; at + START_LENGTH <= text.length; at++) if (this.#starts[hashAt(text, at)]) return at;
    return text.length;
  }

  matchAt(text: string, at: number): Match {
    let whole = 0;
    let begun = 0;
    let branch = this.#root.below?.get(text.charCodeAt(at));
    while (branch) {
      const shared = sharedLength(branch.label, text, at + begun);
      begun += shared;
      if (shared < branch.label.length) break;
      if (branch.endsWord) whole = begun;
      branch = branch.below?.get(text.charCodeAt(at + begun));
    }
    return { whole, begun };
  }
}
