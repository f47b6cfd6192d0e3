// The options through which ai 7 tells us of a call. Only its telemetry hooks wrap a request or a tool with the id of
// the call, and only they are given every error.
import type { GenerateTextInclude, OutputInterface, streamText, Telemetry, TelemetryOptions, ToolSet } from 'ai';
import { approvalRules } from './approvals.js';
import type { Lifecycle } from './lifecycle.js';
import { recordedModel, repairHook } from './recorded-model.js';
import type { RecordedTools } from './recorded-tool.js';

/** The options of ai 7's `generateText`, `streamText` or `ToolLoopAgent`. */
export type Ai7Options = Parameters<typeof streamText<ToolSet, Record<string, unknown>, OutputInterface>>[0] & {
  include?: GenerateTextInclude;
  id?: string;
};

/** The user's telemetry settings, with our hooks among the integrations. */
function telemetryFor(options: Ai7Options, lifecycle: Lifecycle, tools: RecordedTools): TelemetryOptions {
  const given = options.telemetry ?? options.experimental_telemetry;
  const fail = (event: unknown): Promise<void> | undefined => {
    const { callId, error } = event as { callId: string; error: unknown };
    return lifecycle.fail(callId, error);
  };
  const within = <T>({ callId, execute }: { callId: string; execute: () => PromiseLike<T> }): PromiseLike<T> =>
    lifecycle.within(callId, execute, options.abortSignal);
  const ours: Telemetry = {
    executeLanguageModelCall: ({ callId, execute }) =>
      within({ callId, execute: () => lifecycle.requireRecorded(callId, execute) }),
    executeTool: within,
    onToolExecutionStart: ({ callId, toolCall }) =>
      lifecycle.get(callId)?.expect(toolCall.toolCallId, tools.get(toolCall.toolName)?.checked === true),
    onToolExecutionEnd: ({ callId, toolCall }) => lifecycle.get(callId)?.turn.order.ended(toolCall.toolCallId),
    onStepError: fail,
    onError: fail,
    onAbort: (event) => lifecycle.abort(event.callId, Reflect.get(event, 'reason') ?? 'The run was aborted.'),
  };
  if (given?.isEnabled === false) return { integrations: [ours], recordInputs: false, recordOutputs: false };
  return {
    ...given,
    // Read at each call, since an integration can be registered after an agent is made.
    get integrations(): Telemetry[] {
      return [ours, given?.integrations ?? globalThis.AI_SDK_TELEMETRY_INTEGRATIONS ?? []].flat();
    },
  };
}

/** The options that come between ai 7 and the tools. They are made again for a call whose `prepareCall` may have replaced them. */
export function ai7Hooks(given: Ai7Options, lifecycle: Lifecycle, tools: RecordedTools): Partial<Ai7Options> {
  return {
    telemetry: telemetryFor(given, lifecycle, tools),
    tools: Object.fromEntries([...tools].map(([name, tool]) => [name, tool.forHost()])),
    toolApproval: approvalRules(given.toolApproval, tools, lifecycle),
    repairToolCall: repairHook(given.repairToolCall ?? given.experimental_repairToolCall),
    // A step can name another model, so it is wrapped here.
    async prepareStep(step) {
      try {
        const changes = await given.prepareStep?.(step);
        return { ...changes, model: recordedModel(changes?.model ?? step.model, tools) };
      } catch (error) {
        // A stream would end without saying why.
        lifecycle.get(step.steps[0]?.callId)?.run.recordFailure(error);
        throw error;
      }
    },
  };
}

/** The callbacks that open and end a run, each before the user's own. */
export function ai7Callbacks(given: Ai7Options, lifecycle: Lifecycle): Partial<Ai7Options> {
  return {
    async onStart(event) {
      const context = Object.keys(event.runtimeContext ?? {}).length > 0 ? event.runtimeContext : undefined;
      lifecycle.start({ ...event, context }, given.abortSignal);
      await (given.onStart ?? given.experimental_onStart)?.(event);
    },
    async onStepStart(event) {
      lifecycle.startStep(event);
      await (given.onStepStart ?? given.experimental_onStepStart)?.(event);
    },
    async onEnd(event) {
      await lifecycle.end(event.callId, event.stoppedBy === undefined ? undefined : event.finalStep);
      await (given.onEnd ?? given.onFinish)?.(event);
    },
  };
}
