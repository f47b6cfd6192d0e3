import { Agent, tool } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

/** A real agent on a scripted model, which it carries as `model`. */
export function agentWith(script, tools = [], options = {}) {
  const model = scriptedModel(script);
  return Object.assign(new Agent({ name: 'agent', model, tools, ...options }), { model });
}

/** A turn that calls some tools with no arguments. */
export const calling = (...names) => ({ calls: names.map((name) => ({ name })) });

/** A turn that calls one tool. */
export const callingWith = (name, args) => ({ calls: [{ name, args }] });

/** A tool with no parameters. */
export const doing = (name, work = () => 'ok', options = {}) =>
  tool({ name, execute: (_, call) => work(call), ...options });

/** A promise with its `resolve`. */
export function deferred() {
  let resolve;
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

/** A value after a trip through JSON. */
export const viaJson = (value) => JSON.parse(JSON.stringify(value));

/** Each call's tool and outcome. */
export const outcomes = ({ diagnostics }) => diagnostics.toolCalls.map((call) => `${call.toolName} ${call.outcome}`);

/** The ids of the calls in some messages that lack a result. */
export function unanswered(messages) {
  const parts = messages.flatMap(({ content }) => (typeof content === 'string' ? [] : content));
  const ids = (type) => parts.filter((part) => part.type === type).map((part) => part.toolCallId);
  return ids('tool-call').filter((id) => !ids('tool-result').includes(id));
}
