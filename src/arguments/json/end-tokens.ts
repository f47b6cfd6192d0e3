/** A chat template's special token, such as `<|call|>`, or the tag that closes a call or a part of one. */
const END_TOKEN =
  /^<(?:[|｜][\w▁/]+[|｜]|\w+\||end_of_turn|eos|\/s|\/(?:\w+:)?(?:tool|function|invoke|param|arg)[\w-]*)>$/;

/** The text without the tokens that a model ends a call with, which some servers fail to take off. */
export function withoutEndTokens(text: string): string {
  let rest = text;
  while (rest.endsWith('>')) {
    const start = rest.lastIndexOf('<');
    // Tokens alone are no call, not even one without arguments.
    if (start === 0) return text;
    if (start < 0 || !END_TOKEN.test(rest.slice(start))) break;
    rest = rest.slice(0, start).trimEnd();
  }
  return rest;
}
