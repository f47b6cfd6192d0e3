// The AI SDK's types whose parameters differ between ai 6 and ai 7. Each is written for both, and `IsAi7` picks one.
// The other does not compile, so it has a @ts-ignore, in a doc comment because only those are kept in declarations.
// biome-ignore-all lint/suspicious/noTsIgnore: which of each pair is an error depends on the user's `ai`.
import type * as ai from 'ai';

type IsAi7 = 'toolApproval' extends keyof Parameters<typeof ai.generateText>[0] ? true : false;

/** What ai 7 takes as `runtimeContext`. */
export type RuntimeContext = Record<string, unknown>;
type Tools = ai.ToolSet;
type Output = ai.OutputInterface;

/** @ts-ignore */
type Call7<T extends Tools, R extends RuntimeContext, O extends Output> = Parameters<typeof ai.streamText<T, R, O>>;
/** @ts-ignore */
type Call6<T extends Tools, O extends Output> = Parameters<typeof ai.streamText<T, O>>;
/** @ts-ignore */
type Include7 = ai.GenerateTextInclude;
/** @ts-ignore */
type Generate6<T extends Tools, O extends Output> = Parameters<typeof ai.generateText<T, O>>;
/** @ts-ignore */
type Agent7<C, T extends Tools, R extends RuntimeContext, O extends Output> = ai.ToolLoopAgentSettings<C, T, R, O>;
/** @ts-ignore */
type Agent6<C, T extends Tools, O extends Output> = ai.ToolLoopAgentSettings<C, T, O>;
/** @ts-ignore */
type Tool7<Input, Result> = ai.Tool<Input, Result, Record<string, unknown>>;

type Only<Options, Key> = Pick<Options, Key & keyof Options>;

/** The options of `streamText`, with what `generateText` has besides or types differently. */
export type CallOptions<T extends Tools, R extends RuntimeContext, O extends Output> = IsAi7 extends true
  ? Call7<T, R, O>[0] & { include?: Include7 }
  : Call6<T, O>[0] & Only<Generate6<T, O>[0], 'experimental_include' | 'onStepFinish'>;

/** The settings of a `ToolLoopAgent`. */
export type AgentSettings<C, T extends Tools, R extends RuntimeContext, O extends Output> = IsAi7 extends true
  ? Agent7<C, T, R, O>
  : Agent6<C, T, O>;

/** An AI SDK tool. */
export type ToolOf<Input, Result> = IsAi7 extends true ? Tool7<Input, Result> : ai.Tool<Input, Result>;

/** The context that checks get by default. ai 6 has no type for its `experimental_context`. */
export type ContextOf<R> = IsAi7 extends true ? R : unknown;
