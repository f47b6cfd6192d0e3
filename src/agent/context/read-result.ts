import { shape } from '../../arguments/shapes/shape.js';
import { currentRun } from '../../diagnostics/live/scope.js';
import { READ_RESULT } from '../../diagnostics/record/feedback.js';
import { type Message, partsOfType } from '../../diagnostics/record/messages.js';
import { specFrom, toolFrom } from '../../tools/define-tool.js';
import { fail } from '../../tools/failure.js';
import type { AnyTool } from '../../tools/spec.js';
import { breakNear, howToRead, textOfOutput } from './shorten-results.js';

/** The whole results that `read_tool_result` can show to a run's model. */
export interface Readable {
  readonly messages: readonly Message[];
  /** The most characters that one read returns from this tool's result. */
  pageChars(toolName: string): number;
}

interface Reading {
  readonly callId: string;
  readonly offset?: number | undefined;
  readonly search?: string | undefined;
}

/** The share of a page that shows the text before a search match. */
const LEAD = 0.2;

function read({ callId, offset = 0, search }: Reading): unknown {
  const readable = (currentRun()?.frame as { readable?: Readable } | undefined)?.readable;
  const part = partsOfType(readable?.messages ?? [], 'tool-result').findLast(({ toolCallId }) => toolCallId === callId);
  if (!readable || !part) return fail('No result has that callId. Take it from the notice in the shortened result.');
  const text = textOfOutput(part.output);
  const page = readable.pageChars(part.toolName);
  if (offset >= text.length) return fail(`The result has ${text.length} characters.`);
  let from = offset;
  if (search) {
    const pattern = new RegExp(search.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
    pattern.lastIndex = offset;
    const found = pattern.exec(text)?.index;
    if (found === undefined) return `That text is not in the result${offset > 0 ? ` after offset ${offset}` : ''}.`;
    from = Math.min(found, breakNear(text, Math.max(offset, Math.floor(found - page * LEAD)), 1));
  }
  const to = from + page >= text.length ? text.length : breakNear(text, from + page, -1, page / 2);
  const more = to < text.length ? `\n[To read on, ${howToRead(callId, to)}.]` : '';
  return `[Characters ${from} to ${to} of ${text.length}]\n${text.slice(from, to)}${more}`;
}

let reader: AnyTool | undefined;

/** The `read_tool_result` tool, which lets a model read the parts of a result that were left out. */
export function readResultTool(): AnyTool {
  reader ??= toolFrom({
    ...specFrom({
      name: READ_RESULT,
      description: 'Reads a part of an earlier tool result that was shortened.',
      parameters: shape.object({
        callId: shape.string({ description: 'From the notice in the shortened result.' }),
        offset: shape.optional(shape.int({ minimum: 0, description: 'The character to start at.' })),
        search: shape.optional(shape.string({ description: 'Goes to the next place that has this text.' })),
      }),
      readOnly: true,
      execute: read,
    }),
    builtIn: true,
    lineage: [new Set([`onrecord.${READ_RESULT}`]), new Set()],
  });
  return reader;
}
