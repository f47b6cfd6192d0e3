import { Agent, type LanguageModel, shape, type Tool } from '../index.js';
import type { Chat } from './index.js';

declare const chat: Chat;
declare const model: LanguageModel;
declare const scoped: Tool<object, string, { tenant: string }>;

const plain = new Agent({ name: 'plain', model });
const typed = new Agent({ name: 'typed', model, output: shape.object({ total: shape.int64() }) });
const needy = new Agent({ name: 'needy', model, tools: [scoped] });

(await chat.run(plain, 'Hi.')).output satisfies string | undefined;
(await chat.run(typed, { approvals: { id: true } })).output?.total satisfies bigint | undefined;
chat.stream(plain);
chat.stream(needy, 'Hi.', { context: { tenant: 'a' }, onLeave: 'finish' });
chat.run(needy, { context: { tenant: 'a' } });
// @ts-expect-error Its tools need a context.
chat.run(needy, 'Hi.');
// @ts-expect-error The conversation keeps the history.
chat.run(plain, 'Hi.', { history: [] });
