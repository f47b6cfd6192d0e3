// The options through which ai 6 tells us of a call. Where ai 6 and ai 7 agree, the types are those of ai 7.
import type { LanguageModelV4, LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { LanguageModel, ModelMessage } from 'ai';
import type { Ai7Options } from '../ai-7-hooks.js';
import type { Lifecycle } from '../lifecycle.js';
import { recordedModel, repairHook } from '../recorded-model.js';
import type { RecordedTools } from '../recorded-tool.js';
import { Calls, type FinishEvent, type StartEvent } from './calls.js';
import { type Tracer, tracerFor } from './spans.js';
import { addReasons, toolsForAi6 } from './tools.js';

interface Step {
  readonly model: LanguageModel;
  readonly steps: object;
  readonly messages: ModelMessage[];
}

type PrepareStep = (step: Step) => Promise<{ model?: LanguageModel } | undefined>;
type StopCondition = (state: { steps: object }) => unknown;

/** What we read of the options of ai 6's `generateText`, `streamText` or `ToolLoopAgent`. */
interface Ai6Options extends Pick<Ai7Options, 'experimental_repairToolCall'> {
  readonly experimental_telemetry?: { isEnabled?: boolean; tracer?: Tracer; integrations?: object };
  readonly prepareStep?: PrepareStep;
  readonly experimental_prepareStep?: PrepareStep;
  readonly stopWhen?: StopCondition | StopCondition[];
  readonly onFinish?: (event: FinishEvent) => unknown;
}

/** Options of ai 7 that ai 6 would ignore, each with what to use there. */
const ONLY_IN_7: Readonly<Record<string, string>> = {
  toolApproval: 'Set `needsApproval` on the tool',
  runtimeContext: 'Use `experimental_context`',
  toolsContext: 'Use `experimental_context`',
  repairToolCall: 'Use `experimental_repairToolCall`',
  telemetry: 'Use `experimental_telemetry`',
  onStart: 'Use `experimental_onStart`',
  onStepStart: 'Use `experimental_onStepStart`',
  onEnd: 'Use `onFinish`',
  experimental_toolCallers: 'Remove it',
};

function refuseOptionsOf7(given: object): void {
  for (const [option, fix] of Object.entries(ONLY_IN_7)) {
    if (Reflect.get(given, option) === undefined) continue;
    throw new TypeError(`\`${option}\` is an option of ai 7, and ai 6 would ignore it. ${fix}, or upgrade to ai 7.`);
  }
}

/** ai 6 checks and converts a step's model after we have wrapped it, when it can no longer see what the model is. */
function requireV3(model: LanguageModel): LanguageModel {
  if (typeof model === 'string' || model.specificationVersion === 'v3') return model;
  throw new TypeError(
    `prepareStep returned the model "${model.modelId}", which follows the AI SDK's specification ${model.specificationVersion}. With ai 6, withRecord needs v3 there. Install the release of the model's package that goes with ai 6.`,
  );
}

/** A model that reports an error of its stream. ai 6 passes such an error to the reader, and calls no hook. */
function reportingErrors(model: LanguageModelV4, report: (error: unknown) => unknown): LanguageModelV4 {
  return {
    ...model,
    async doStream(options) {
      const result = await model.doStream(options);
      const source = result.stream.getReader();
      const stream = new ReadableStream<LanguageModelV4StreamPart>({
        async pull(controller) {
          const next = await source.read().catch(async (error: unknown) => {
            await report(error);
            throw error;
          });
          if (next.done) controller.close();
          else controller.enqueue(next.value);
        },
        cancel: (reason) => source.cancel(reason),
      });
      return { ...result, stream };
    },
  };
}

/** The user's telemetry settings with our tracer and integration. If theirs is off, nothing is serialized or exported. */
function telemetryFor({ experimental_telemetry: given }: Ai6Options, calls: Calls): object {
  const ours = {
    onStart: (event: StartEvent) => calls.onStart(event),
    onStepFinish: addReasons,
    onFinish: (event: FinishEvent) => calls.onFinish(event),
  };
  return {
    ...given,
    ...(!given?.isEnabled && { recordInputs: false, recordOutputs: false }),
    isEnabled: true,
    integrations: [given?.integrations ?? [], ours].flat(),
    get tracer(): Tracer {
      return calls.tracer(tracerFor(given));
    },
  };
}

/**
 * The options that come between ai 6 and the tools. They are made again for a call whose `prepareCall` may have replaced them.
 * @throws TypeError for an option of ai 7.
 */
export function ai6Hooks(options: object, lifecycle: Lifecycle, tools: RecordedTools): object {
  refuseOptionsOf7(options);
  const given = options as Ai6Options;
  const calls = new Calls(lifecycle, tools);
  const prepareStep: PrepareStep = (step) =>
    calls.failOnError(step.steps, async () => {
      const call = calls.startStep(step);
      const changes = await (given.prepareStep ?? given.experimental_prepareStep)?.(step);
      const model = recordedModel(requireV3(changes?.model ?? step.model), tools);
      return { ...changes, model: reportingErrors(model, (error) => calls.fail(call, error)) };
    });
  const stopWhen = [given.stopWhen ?? []].flat().map(
    (condition): StopCondition =>
      (state) =>
        calls.failOnError(state.steps, () => condition(state)),
  );
  return {
    experimental_telemetry: telemetryFor(given, calls),
    experimental_repairToolCall: repairHook(given.experimental_repairToolCall),
    tools: toolsForAi6(tools, lifecycle, calls),
    prepareStep,
    ...(given.stopWhen && { stopWhen }),
    async onFinish(event: FinishEvent) {
      await calls.onFinish(event);
      await given.onFinish?.(event);
    },
  };
}
