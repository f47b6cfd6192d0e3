export type { Script, ScriptedCall, ScriptedReply, ScriptedRequest, ScriptedTurn } from './script.js';
export { type ScriptedModel, type ScriptedModelOptions, scriptedModel } from './scripted-model.js';
