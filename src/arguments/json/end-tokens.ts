/** A chat template's special token, such as `<|call|>`, or the tag that closes a call or a part of one. */
const END_TOKEN =
  /^<(?:[|｜][\w▁/]+[|｜]|\w+\||end_of_turn|eos|\/s|\/(?:\w+:)?(?:tool|function|invoke|param|arg)[\w-]*)>$/;

/** Removes the special tokens that a model ends a call with. Some servers fail to strip them. */
export function withoutEndTokens(text: string): string {
  let rest = text;
  while (rest.endsWith('>')) {
    const start = rest.lastIndexOf('<');
    // Text with nothing but tokens is left alone, so that it is not taken for a call without arguments.
    if (start === 0) return text;
    if (start < 0 || !END_TOKEN.test(rest.slice(start))) break;
    rest = rest.slice(0, start).trimEnd();
  }
  return rest;
}
