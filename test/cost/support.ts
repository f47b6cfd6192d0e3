import { Agent, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

/** At these prices, a reply with `USAGE` costs 0.3 from `big`, which floating point gets wrong, and 0.003 from `small`. */
export const big = { input: '0.1', output: '2' };
export const small = { input: '0.001', output: '0.02' };
export const USAGE = { input: 1_000_000, output: 100_000 };

export const ping = tool({ name: 'ping', execute: () => 'pong' });
export const calling = (name, args = {}) => ({ calls: [{ name, args }] });
export const done = { text: 'Done.' };

/** A model that plays its turns by step, each with `USAGE` unless it has its own. */
export const modelOf = (modelId, ...turns) =>
  scriptedModel(({ step }) => ({ usage: USAGE, ...turns[step] }), { modelId });

export const agentOn = (model, options = {}) => new Agent({ name: 'clerk', model, tools: [ping], ...options });

/** An agent on `big` that asks one on `small` once, and then answers. */
export function withHelper(options = {}, helperOptions = {}) {
  const helper = agentOn(modelOf('small', done), { name: 'helper', ...helperOptions });
  const tools = [helper.asTool({ description: 'Helps.' })];
  return agentOn(modelOf('big', calling('helper', { input: 'Help.' }), done), { tools, ...options });
}

/** The error of a run that must fail. */
export const failureOf = (run) =>
  run.then(
    () => Promise.reject(new Error('The run succeeded.')),
    (error) => error,
  );
