/** Normalises text for a search. `É`, `é` and `e` with a combining accent become equal, and so do `Σ`, `σ` and `ς`. */
export function foldCase(text: string): string {
  return text.toLowerCase().replaceAll('ς', 'σ').replaceAll('i\u0307', 'i').normalize();
}
