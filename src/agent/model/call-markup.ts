// Models write a call in a markup of their own, which their host is meant to take out of the text. Sometimes it fails to.

const NAME = String.raw`(?:functions\.)?([A-Za-z_][\w.-]{0,127})`;

/** What stands before a call, in the markups of Hermes and Qwen, Claude, Mistral, Llama, DeepSeek, Kimi and Gemini. */
const OPENING = [
  String.raw`<(?:\w{1,20}:)?(?:tool_(?:calls?|use|code)|function_calls?|TOOLCALL)>`,
  String.raw`\[TOOL_(?:CALLS|REQUEST)\]`,
  '<[|｜](?:python_tag|tool[_▁](?:calls?(?:[_▁](?:section_)?(?:begin|start))?|sep))[|｜]?>',
].join('|');

/** Each finds the name of the tool that is called. Prose that merely mentions a tag has no name in that place. */
const CALLS = [
  String.raw`<function(?:=|\s{1,9}name=)["']?${NAME}`,
  String.raw`<(?:\w{1,20}:|[|\uff5c]DSML[|\uff5c]\s?)?(?:invoke|tool_call)\s{1,9}name=["']${NAME}`,
  String.raw`<[|\uff5c][^<>]{1,20}[|\uff5c]>[^<>]{0,30}\bto=${NAME}`,
  String.raw`(?:${OPENING})[\s[]{0,40}\{[^\0]{0,2000}?["']name["']\s{0,9}:\s{0,9}["']${NAME}`,
  String.raw`(?:${OPENING})\s{0,40}<(?:tool_)?name>${NAME}`,
  String.raw`(?:${OPENING})[\s[]{0,40}(?:print\(default_api\.|call:)?${NAME}(?::\d{1,9})?(?:[({[]|\s{0,40}(?:[<{]|\n\x60{3}))`,
].map((source) => new RegExp(source, 'g'));

const CODE = /^ {0,3}(`{3,}|~{3,})[\s\S]*?(?:^ {0,3}\1|$(?![\s\S]))|`[^`\n]+`/gm;

/** What a model is told of a call that it wrote as text. */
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
 * The tool that a reply calls in its text, where that makes no call. Markup in a code span or block is the model
 * talking about a call, and so is markup in the middle of a text that names none of the tools.
 * @param offered The tool behind a name, if one was offered.
 */
export function callWrittenIn(text: string, offered: (name: string) => string | undefined): string | undefined {
  if (!/[<[{]/.test(text)) return undefined;
  // DeepSeek's markup has the arguments in a code block, whose first line is all that tells it from prose.
  const names = namesCalledIn(text.replace(CODE, (_, fence) => fence ?? '`'));
  const onlyMarkup = /^\s*(?:<|\[TOOL_)/.test(text);
  return names.map(offered).find((name) => name !== undefined) ?? (onlyMarkup ? names[0] : undefined);
}
