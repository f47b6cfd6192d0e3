// Prints a run as it happens. Everything here is read from the record; the tools print nothing.
import { inspect, styleText } from 'node:util';
import type { ChatCompletionDiagnostics, RunEvent, TokenUsage, ToolCallDiagnostics } from 'onrecord';
import type { Decision } from './review.js';

type Style = Parameters<typeof styleText>[0];

const RESULT_LENGTH = 72;

/** A model's text can hold control characters, which a terminal would obey. */
const oneLine = (text: string): string => text.replace(/\p{Cc}+ */gu, ' ');

/** One line of text in a style, where the terminal has colours. */
export function styled(style: Style, text: string): string {
  return process.stdout.hasColors?.() ? styleText(style, oneLine(text)) : oneLine(text);
}

const describeTokens = ({ inputTokens, outputTokens, incomplete }: TokenUsage): string =>
  `${inputTokens} tokens in, ${outputTokens} out${incomplete ? ' (not all reported)' : ''}`;

function printDetail(label: string, style: Style, text: string): void {
  console.log(`      ${styled(style, `${label.padEnd(10)} ${text}`)}`);
}

function printCompletion({ succeeded, errorMessage, tokens }: ChatCompletionDiagnostics): void {
  console.log(
    `  model ${succeeded ? styled('dim', describeTokens(tokens)) : styled('red', `failed: ${errorMessage}`)}`,
  );
}

function printCall(call: ToolCallDiagnostics): void {
  const correction = call.toolName === 'recordDecision' && (call.result as Decision | undefined)?.correction;
  const mark = correction ? styled('yellow', '!') : call.succeeded ? styled('green', '✓') : styled('red', '✗');
  console.log(`    ${mark} ${styled('bold', call.toolName)} ${oneLine(call.rawArguments)}`);

  const names = new Set(call.coercions.map(({ path }) => path.replace(/[.[].*/, '')));
  for (const name of names) {
    const value = inspect(name ? call.arguments?.[name] : call.arguments, { breakLength: Number.POSITIVE_INFINITY });
    printDetail('unwrapped', 'cyan', `${name || 'the arguments'} to ${value}`);
  }
  const { resultText } = call;
  if (correction) printDetail('corrected', 'yellow', `applied → rejected. ${correction}`);
  else if (!call.succeeded) printDetail(call.outcome, 'red', call.errorMessage ?? resultText);
  else
    printDetail(
      'returned',
      'dim',
      resultText.length > RESULT_LENGTH ? `${resultText.slice(0, RESULT_LENGTH)}…` : resultText,
    );
}

/** An `onEvent` observer that prints each reply and each call as it ends. */
export function printTimeline(event: RunEvent): void {
  if (event.type === 'completion-end') printCompletion(event.completion);
  if (event.type === 'tool-call-end') printCall(event.call);
  if (event.type === 'run-end') {
    const { outputResponse, totalTokenUsage } = event.diagnostics;
    if (outputResponse) console.log(`    ${styled('italic', `“${outputResponse}”`)}`);
    console.log(`  total ${styled('dim', describeTokens(totalTokenUsage))}`);
  }
}
