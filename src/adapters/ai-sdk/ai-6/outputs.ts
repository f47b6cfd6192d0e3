import type { ToolOutput, ToolOutputPart } from '../../../diagnostics/record/messages.js';

function partForAi6(part: ToolOutputPart): object {
  const kind = 'mediaType' in part && part.mediaType?.startsWith('image') ? 'image' : 'file';
  if (part.type === 'file') return { ...part, type: `${kind}-data`, data: part.data.data };
  return part.type === 'file-url' ? { ...part, type: `${kind}-url` } : part;
}

/** A tool's output in the form that ai 6 takes, which has separate types of part for images and for other files. */
export function outputForAi6(output: ToolOutput): object {
  return output.type === 'content' ? { ...output, value: output.value.map(partForAi6) } : output;
}
