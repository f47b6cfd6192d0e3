// LangChain prints a tool's result before any middleware sees it. That loses a `fail(…)`, and all of a result that
// holds a bigint, so the result is taken from the tool itself.
import type { StructuredTool } from 'langchain';
import type { OpenCall } from '../../diagnostics/live/open-call.js';
import { currentCall } from '../../diagnostics/live/scope.js';
import { returned } from '../../tools/call/endings.js';
import { peek } from '../../values/read-safely.js';
import { kindOf } from '../../values/value-kind.js';
import { jsonSafe } from '../host/host-values.js';
import { contentOf } from './own-tools.js';

type Listener = (result: unknown) => void;

const listeners = new WeakMap<StructuredTool, WeakMap<OpenCall, Listener>>();

/** Whether LangChain hands a value on as a message's content, and a provider can then be sent it. */
function isContent(value: unknown): boolean {
  try {
    if (!Array.isArray(value) || !value.every((item) => kindOf(Object(item)) === 'plain' && 'type' in item))
      return false;
    JSON.stringify(value);
    return true;
  } catch {
    return false;
  }
}

/** Tells the listener of a result, and gives what LangChain gets in its place. A message or a command stays as it is. */
function handOver(result: unknown, listener: Listener): unknown {
  if (peek(result, 'lc_direct_tool_output') === true) return result;
  listener(result);
  return result === undefined || isContent(result) ? jsonSafe(result) : contentOf(returned(result));
}

function watch(tool: StructuredTool): WeakMap<OpenCall, Listener> {
  const waiting = new WeakMap<OpenCall, Listener>();
  // A runnable that was made a tool has only `invoke`.
  const key = '_call' in tool ? '_call' : 'invoke';
  const original = Reflect.get(tool, key) as (...given: unknown[]) => unknown;
  const settle = (result: unknown, listener: Listener): unknown =>
    tool.responseFormat === 'content_and_artifact' && Array.isArray(result)
      ? result.map((part, index) => (index === 0 ? handOver(part, listener) : part))
      : handOver(result, listener);
  async function* settleLast(events: AsyncGenerator, listener: Listener): AsyncGenerator {
    return settle(yield* events, listener);
  }
  function value(this: unknown, ...given: unknown[]): unknown {
    const call = currentCall();
    const listener = call && waiting.get(call);
    if (call) waiting.delete(call);
    const running = original.apply(this, given);
    if (!listener) return running;
    return Promise.resolve(running).then((result) =>
      peek(result, Symbol.toStringTag) === 'AsyncGenerator'
        ? settleLast(result as AsyncGenerator, listener)
        : settle(result, listener),
    );
  }
  Object.defineProperty(tool, key, { value, writable: true, configurable: true });
  listeners.set(tool, waiting);
  return waiting;
}

/** Calls `listener` with what a tool's function returns in the current call. Other calls are not affected. */
export function onRawResult(tool: StructuredTool, listener: Listener): void {
  const call = currentCall();
  if (call) (listeners.get(tool) ?? watch(tool)).set(call, listener);
}
