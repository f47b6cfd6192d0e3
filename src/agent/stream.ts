import type { RunEvent, RunObserver } from '../diagnostics/live/events.js';
import type { AgentStream, StreamOptions } from './options.js';
import type { StartedRun } from './run/start-run.js';

const DONE: IteratorReturnResult<undefined> = { done: true, value: undefined };

/**
 * Starts a streamed run, which pushes its events into a queue. An async generator would not work, because its body runs
 * in the reader's async context: tools would see the reader's run, or none.
 */
export function streamRun(start: (observer: RunObserver) => StartedRun, options: StreamOptions): AgentStream<unknown> {
  const { onLeave = 'abort' } = options;
  if (onLeave !== 'abort' && onLeave !== 'finish')
    throw new TypeError(`onLeave must be 'abort' or 'finish', but is "${onLeave}".`);
  let queue: RunEvent[] = [];
  let read = 0;
  let state: 'running' | 'ended' | 'left' = 'running';
  let taken = false;
  const readers: ((next: IteratorResult<RunEvent> | Promise<IteratorResult<RunEvent>>) => void)[] = [];

  const { result, cancellation } = start((value) => {
    const reader = readers.shift();
    if (reader) reader({ done: false, value });
    else if (state === 'running') queue.push(value);
  });
  const finish = (): Promise<IteratorResult<RunEvent>> => {
    const last = state === 'left' ? Promise.resolve(DONE) : result.then(() => DONE);
    state = 'left';
    return last;
  };
  const onEnd = (): void => {
    if (state === 'running') state = 'ended';
    for (const reader of readers.splice(0)) reader(finish());
  };
  const ended = result.then(onEnd, onEnd);

  const iterator: AsyncIterator<RunEvent> = {
    next() {
      const value = queue[read];
      if (!value) return state === 'running' ? new Promise((resolve) => readers.push(resolve)) : finish();
      if (++read === queue.length) [queue, read] = [[], 0];
      return Promise.resolve({ done: false, value });
    },
    async return() {
      [queue, read, state] = [[], 0, 'left'];
      for (const reader of readers.splice(0)) reader(DONE);
      if (onLeave === 'finish') return DONE;
      cancellation.abort(new DOMException('The reader left the stream.', 'AbortError'));
      await ended;
      return DONE;
    },
  };

  return {
    result,
    [Symbol.asyncIterator]() {
      if (taken)
        throw new TypeError(
          'A stream can have only one reader, and this stream already has one. To receive its events elsewhere too, pass `onEvent` to agent.stream.',
        );
      taken = true;
      return iterator;
    },
  };
}
