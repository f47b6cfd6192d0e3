import type { Message } from '../../diagnostics/record/messages.js';
import { isMistral, type ModelIdentity } from './model-family.js';
import { withResultFilesShown } from './result-files.js';

const BRIDGE: Message = Object.freeze({ role: 'assistant', content: 'I have the results.' });

/** The conversation in an order and form that the model's provider accepts. A message that can stay is the same object. */
export function historyFor(model: ModelIdentity, messages: readonly Message[]): readonly Message[] {
  const shown = withResultFilesShown(model, messages);
  if (!isMistral(model)) return shown;
  // Mistral refuses a user's message straight after results, which is how a conversation goes on after a failed run.
  return shown.flatMap((message, index) =>
    message.role === 'user' && shown[index - 1]?.role === 'tool' ? [BRIDGE, message] : [message],
  );
}
