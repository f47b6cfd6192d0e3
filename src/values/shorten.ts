/** At most `length` characters and an ellipsis. It never splits a surrogate pair, which providers reject. */
export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
}
