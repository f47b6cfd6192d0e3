import { attachMetric, type RunDiagnostics, recordRun, shape, tool } from 'onrecord';
import { scriptedAgent } from '../store/support.js';

/** Markup that would run or load something if it were parsed, and characters that would drive a terminal. */
export function hostile(place: string): string {
  return `<img data-evil src=x onerror=pwned=1>${place}"'><script>pwned=1</script>\u001b[2J\u009b31m\u202e\r`;
}

/** Where `hostileRuns` puts such text. */
export const PLACES = [
  ...['agent', 'subAgent', 'model', 'provider', 'answeredBy', 'finish', 'system', 'input', 'filename', 'mediaType'],
  ...['reasoning', 'said', 'tool', 'callId', 'raw', 'key', 'value', 'path', 'result', 'mapKey', 'told', 'thrown'],
  ...['errorName', 'metricKey', 'metric', 'modelError', 'answer', 'runError', 'unknownKey', 'check', 'denial'],
  ...['refusedAnswer', 'answerReason', 'pending'],
];

async function builtRun(): Promise<RunDiagnostics> {
  const file = {
    type: 'file',
    data: 'javascript:pwned=1',
    filename: hostile('filename'),
    mediaType: hostile('mediaType'),
  };
  const inputMessages = [{ role: 'user' as const, content: [{ type: 'text', text: hostile('input') }, file] }];
  const builder = await recordRun({ agentName: hostile('agent'), inputMessages }, async (run) => {
    const requestMessages = [{ role: 'system' as const, content: hostile('system') }, ...inputMessages];
    const start = { model: hostile('model'), provider: hostile('provider'), requestMessages };
    const content = [
      { type: 'reasoning', text: hostile('reasoning') },
      { type: 'text', text: hostile('said') },
    ];
    run.startCompletion(start).fail(new Error(hostile('modelError')));
    run.startCompletion(start).succeed({
      response: { role: 'assistant', content },
      responseModel: hostile('answeredBy'),
      finishReason: hostile('finish'),
    });
    const call = run.startToolCall({
      toolName: hostile('tool'),
      id: hostile('callId'),
      rawArguments: hostile('raw'),
      arguments: { [hostile('key')]: hostile('value') },
      coercions: [{ path: hostile('path'), kind: 'ignored_key' }],
    });
    await call.within(() => {
      attachMetric(hostile('metricKey'), hostile('metric'));
      return recordRun({ agentName: hostile('subAgent') }, () => {});
    });
    call.succeed([hostile('result'), new Map([[hostile('mapKey'), new URL('javascript:pwned=1')]])], hostile('told'));
    const thrown = Object.assign(new Error(hostile('thrown')), { name: hostile('errorName') });
    run.startToolCall({ toolName: hostile('tool') }).fail(thrown);
    run.recordOutput(hostile('answer'));
    run.recordFailure(new Error(hostile('runError')));
    return run;
  });
  return builder.diagnostics;
}

async function loopRun(): Promise<RunDiagnostics> {
  const parameters = shape.object({ text: shape.string() });
  const send = tool({
    name: 'send',
    description: 'Sends.',
    parameters,
    needsApproval: true,
    execute: () => 1,
  }).withCheck(({ text }) => (text === 'bad' ? { refuse: hostile('check') } : undefined));
  const sends = (...args: object[]) => ({ calls: args.map((each) => ({ name: 'send', args: each })) });
  const script = [
    sends({ [hostile('unknownKey')]: 1 }, { text: 'bad' }, { text: 'deny' }),
    { text: hostile('refusedAnswer') },
    sends({ text: hostile('pending') }),
  ];
  const checkAnswer = () => ({ refuse: hostile('answerReason') });
  const agent = await scriptedAgent('sender', script, { tools: [send], checkAnswer });
  const { diagnostics } = await agent.run('Send.', {
    approve: (call) => (call.arguments.text === 'deny' ? { approved: false, reason: hostile('denial') } : 'pause'),
  });
  return diagnostics;
}

/** Two runs that between them have hostile text in every field that can hold text. */
export async function hostileRuns(): Promise<RunDiagnostics[]> {
  return [await builtRun(), await loopRun()];
}

/** The places whose markup is missing from `shown`, in which it should be as it was written. */
export function placesMissingFrom(shown: string): string[] {
  return PLACES.filter((place) => !shown.includes(`<img data-evil src=x onerror=pwned=1>${place}`));
}
