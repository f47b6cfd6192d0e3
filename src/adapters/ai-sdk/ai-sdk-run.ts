import type { GenerateTextStartEvent } from 'ai';
import { HostRun } from '../host/host-run.js';

/** The message for a hook of ours that is called outside a run. */
export const NO_RUN =
  'withRecord has no run for this call, because an option that it set was replaced. Give the telemetry settings, `prepareStep` and the callbacks to withRecord with the other options, and do not replace them afterwards.';

/** A run of `generateText` or `streamText`. */
export class AiSdkRun extends HostRun {
  /** The form of its answer, if that is not plain text. */
  output: GenerateTextStartEvent['output'];
  /** The ids of approved calls for which no rule wants approval. Each runs only if one of its checks asks for approval. */
  readonly onlyIfAsked = new Set<string>();
}
