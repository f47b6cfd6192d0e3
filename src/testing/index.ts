export type { ReplayDifference } from './differences.js';
export { afterCalls, type MadeUpCall, madeUpRecord, type TestToolOptions, testTool } from './made-up-record.js';
export { type ReplayOptions, type ReplayResult, replay } from './replay.js';
export type { Script, ScriptedCall, ScriptedReply, ScriptedRequest, ScriptedTurn } from './script.js';
export { type ScriptedModel, type ScriptedModelOptions, scriptedModel } from './scripted-model.js';
