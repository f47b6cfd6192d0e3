/** Text as a search compares it: `É`, `é` and `e` with a combining accent are one letter, and so are `Σ`, `σ` and `ς`. */
export function foldCase(text: string): string {
  return text.toLowerCase().replaceAll('ς', 'σ').replaceAll('i\u0307', 'i').normalize();
}
