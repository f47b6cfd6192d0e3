import { toPlainText } from '../values/plain-json.js';
import { reviveDiagnostics, type SavedRun } from './json/revive-record.js';
import { type Message, partsOf } from './record/messages.js';
import { objectionsToCall, objectionsToText, objectionsToWaiting, sourcesText, titleOf } from './record/objections.js';
import type { TokenUsage } from './record/tokens.js';
import type { ChatCompletionDiagnostics, RunDiagnostics, ToolCallDiagnostics } from './record/types.js';
import { completionsOf } from './record/walk-runs.js';

// Text from a model, a tool or a user always goes in a code fence or span, so that it can't fake the transcript's headings.

function backticksFor(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

function block(label: string, text: string): string {
  const fence = backticksFor(text, 3);
  return `${label}:\n\n${fence}\n${text}\n${fence}`;
}

function code(text: string): string {
  const ticks = backticksFor(text, 1);
  const line = text.replace(/\s+/g, ' ');
  return ticks.length > 1 || line === '' ? `${ticks} ${line} ${ticks}` : `\`${line}\``;
}

function heading(level: number, title: string): string {
  return `${'#'.repeat(Math.min(level, 6))} ${title}`;
}

function tokensText({ inputTokens, outputTokens, incomplete }: TokenUsage): string {
  return `${incomplete ? 'at least ' : ''}${inputTokens} tokens in, ${outputTokens} out`;
}

function messageText(message: Message): string {
  const lines = partsOf(message).map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'tool-call') return `[calls ${part.toolName} with ${toPlainText(part.input)}]`;
    if (part.type === 'tool-result' && part.output.type !== 'content') {
      return `[${part.toolName}: ${toPlainText('value' in part.output ? part.output.value : part.output.type)}]`;
    }
    return `[${'mediaType' in part && part.mediaType ? part.mediaType : part.type}]`;
  });
  return lines.join('\n');
}

function completionBlocks(completion: ChatCompletionDiagnostics, run: RunDiagnostics, level: number): string[] {
  const { sequence, model, tokens, response, errorMessage, durationMs } = completion;
  const blocks = [
    heading(level, `${sequence}. Model ${code(model)}`),
    `${tokensText(tokens)}, ${Math.round(durationMs)} ms.`,
  ];
  for (const part of response ? partsOf(response) : []) {
    if ((part.type === 'text' || part.type === 'reasoning') && part.text)
      blocks.push(block(part.type === 'text' ? 'Said' : 'Reasoned', part.text));
  }
  if (errorMessage !== null) blocks.push(block('Failed', errorMessage));
  return [...blocks, ...objectionsToText(run, sequence).map((each) => block(titleOf(each), each.reason))];
}

function callBlocks(call: ToolCallDiagnostics, run: RunDiagnostics, level: number): string[] {
  const { check, approval, coercions, errorMessage, resultText, customMetrics } = call;
  const unwrapped = coercions.map(({ path, kind }) => `${path ? code(path) : 'the whole text'} (${kind})`);
  return [
    heading(level, `${call.sequence}. Tool ${code(call.toolName)}: ${call.outcome}`),
    call.providerExecuted && 'The provider ran it.',
    block('Sent', call.rawArguments),
    unwrapped.length > 0 && `Unwrapped: ${unwrapped.join(', ')}.`,
    check && (check.reason ? block(`Its check ${check.verdict} it`, check.reason) : 'Its check accepted it.'),
    ...objectionsToCall(call).map((each) => each.kind !== 'refuse' && block(titleOf(each), each.reason)),
    check?.sources && block('Sources', sourcesText(run, check.sources)),
    (unwrapped.length > 0 || call.originalArguments) && block('Arguments', toPlainText(call.arguments)),
    approval && (approval.approved ? 'It was approved.' : 'It was denied.'),
    ...run.subRuns
      .filter((subRun) => subRun.parentSequence === call.sequence)
      .flatMap((subRun) => runBlocks(subRun, level + 1)),
    errorMessage !== null && !resultText.includes(errorMessage) && block('Error', errorMessage),
    block('The model was told', resultText),
    Object.keys(customMetrics).length > 0 && block('Metrics', toPlainText(customMetrics)),
  ].filter((text) => typeof text === 'string');
}

function runBlocks(run: RunDiagnostics, level: number): string[] {
  const ended = new Set<number | null>(run.toolCalls.map((call) => call.sequence));
  const steps = [...completionsOf(run), ...run.toolCalls].sort((a, b) => a.sequence - b.sequence);
  const started = new Date(run.startedAt).toISOString();
  return [
    heading(level, `Run of ${code(run.agentName)}: ${run.status}`),
    `${code(run.runId)}, started ${started}, ${Math.round(run.totalDurationMs)} ms, ${tokensText(run.totalTokenUsage)}.`,
    ...run.inputMessages.map((message) => block(`Input from ${code(message.role)}`, messageText(message))),
    ...steps.flatMap((step) =>
      'toolName' in step ? callBlocks(step, run, level + 1) : completionBlocks(step, run, level + 1),
    ),
    ...run.subRuns
      .filter((subRun) => !ended.has(subRun.parentSequence))
      .flatMap((subRun) => runBlocks(subRun, level + 1)),
    ...run.pendingApprovals.flatMap((pending) => [
      block(`${code(pending.toolName)} waits for approval`, toPlainText(pending.arguments)),
      ...objectionsToWaiting(pending).map((each) => block(titleOf(each), each.reason)),
    ]),
    ...(run.errorMessage === null ? [] : [block('The run failed', run.errorMessage)]),
  ];
}

/**
 * Returns a run's record as a Markdown transcript, including sub-agents. The record can be finished, in progress, or
 * saved as JSON.
 * @throws TypeError if the record can't be read.
 */
export function toMarkdown(diagnostics: SavedRun): string {
  return `${runBlocks(reviveDiagnostics(diagnostics), 1).join('\n\n')}\n`;
}
