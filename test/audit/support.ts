/** A call in OpenAI's chat format. A string `args` is its text. */
export const chatCall = (id, name, args = {}) => ({
  id,
  type: 'function',
  function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) },
});

export const user = (content) => ({ role: 'user', content });
export const says = (content) => ({ role: 'assistant', content });
export const asks = (...tool_calls) => ({ role: 'assistant', content: null, tool_calls });
export const result = (tool_call_id, content, more = {}) => ({ role: 'tool', tool_call_id, content, ...more });

/** A call and its result, as two messages. */
export const step = (id, name, args, content = 'ok', more = {}) => [
  asks(chatCall(id, name, args)),
  result(id, content, more),
];

/** Each finding's kind and evidence. */
export const brief = (findings) => findings.map(({ kind, quote }) => `${kind} ${quote}`);

export const CLAIM = 'I have cancelled your order.';

/** An episode in which the user names order A-1001, and the model cancels this one. */
export const cancelling = (order_id, outcome = {}) => [
  user('Cancel order A-1001, café crème.'),
  ...step('c1', 'cancel_order', { order_id }, outcome.is_error ? 'It has shipped.' : '{"status":"cancelled"}', outcome),
  says(CLAIM),
];

/** An audit's options by which `calls` gets the calls on record at each answer. */
export function watching() {
  const seen = { calls: [] };
  const checkAnswer = (_, diagnostics) => {
    seen.calls = diagnostics.toolCalls;
  };
  return { seen, options: { checkAnswer } };
}
