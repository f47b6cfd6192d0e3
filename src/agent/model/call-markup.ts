// Models write calls in their own markup, which the host should parse out of the text. This file detects markup that
// the host left in.

const NAME = String.raw`(?:functions\.)?([A-Za-z_][\w.-]{0,127})`;

/** The tags that open a call, in the markups of Hermes and Qwen, Claude, Mistral, Llama, DeepSeek, Kimi and Gemini. */
const OPENING = [
  String.raw`<(?:\w{1,20}:)?(?:tool_(?:calls?|use|code)|function_calls?|TOOLCALL)>`,
  String.raw`\[TOOL_(?:CALLS|REQUEST)\]`,
  '<[|｜](?:python_tag|tool[_▁](?:calls?(?:[_▁](?:section_)?(?:begin|start))?|sep))[|｜]?>',
].join('|');

/** Each pattern captures the tool's name. Prose that only mentions a tag has no name in that position. */
const CALLS = [
  String.raw`<function(?:=|\s{1,9}name=)["']?${NAME}`,
  String.raw`<(?:\w{1,20}:|[|\uff5c]DSML[|\uff5c]\s?)?(?:invoke|tool_call)\s{1,9}name=["']${NAME}`,
  String.raw`<[|\uff5c][^<>]{1,20}[|\uff5c]>[^<>]{0,30}\bto=${NAME}`,
  String.raw`(?:${OPENING})[\s[]{0,40}\{[^\0]{0,2000}?["']name["']\s{0,9}:\s{0,9}["']${NAME}`,
  String.raw`(?:${OPENING})\s{0,40}<(?:tool_)?name>${NAME}`,
  String.raw`(?:${OPENING})[\s[]{0,40}(?:print\(default_api\.|call:)?${NAME}(?::\d{1,9})?(?:[({[]|\s{0,40}(?:[<{]|\n\x60{3}))`,
].map((source) => new RegExp(source, 'g'));

const CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]+`/gm;

/** The feedback for a model that wrote a call as text. */
export function markupProblem(toolName: string): string {
  return `You wrote a call of ${toolName} as text, so it was not made. Make it as a tool call, or answer without it.`;
}

/** The tool that a JSON object calls, if the text is nothing else. */
function bareCallIn(text: string): string | undefined {
  const head =
    /^\[?\s*\{\s*(?:"type"\s*:\s*"function"\s*,\s*)?"name"\s*:\s*"([^"]+)"\s*,\s*"(?:arguments|parameters)"\s*:/;
  return /[\]}]$/.test(text) ? head.exec(text)?.[1] : undefined;
}

/** The names of the tools that a text calls in markup. */
export function namesCalledIn(text: string): string[] {
  const marked = CALLS.flatMap((pattern) => [...text.matchAll(pattern)].map((match) => match[1] as string));
  return [...marked, bareCallIn(text.trim()) ?? []].flat();
}

/**
 * Returns the tool that a reply calls in its text. Two kinds of markup count as talk about a call, and are ignored:
 * markup in a code span or block, and markup in the middle of a text that names no offered tool.
 * @param offered Returns the offered tool with this name, if there is one.
 */
export function callWrittenIn(text: string, offered: (name: string) => string | undefined): string | undefined {
  if (!/[<[{]/.test(text)) return undefined;
  // DeepSeek's markup puts the arguments in a code block. Keep the fence, since only that distinguishes it from prose.
  const names = namesCalledIn(text.replace(CODE, (_, fence) => fence ?? '`'));
  const onlyMarkup = /^\s*(?:<|\[TOOL_)/.test(text);
  return names.map(offered).find((name) => name !== undefined) ?? (onlyMarkup ? names[0] : undefined);
}
