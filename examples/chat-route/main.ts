// Plays a browser and a model against the route. Run it with `npx tsx examples/chat-route/main.ts`.
import { isToolUIPart } from 'ai';
import { ChatClient } from '../../test/hosts/chat-client.js';
import { startModelServer } from '../../test/support/model-server.js';
import { chatRoute } from './route.js';

console.log('The model is scripted. Put your own in its place.');
const server = await startModelServer([
  { calls: [{ name: 'findOrder' }] },
  { calls: [{ name: 'refund', args: '{"orderId":9007199254740993,"amount":19.90}' }] },
  { text: 'Your refund is on its way.' },
]);
const client = new ChatClient(chatRoute(server.model()));

await client.say('Refund my last order.');
console.log(`Approve ${JSON.stringify(client.parts.findLast(isToolUIPart)?.input)}? Yes.`);
client.decide(true);
await client.send();

console.log(client.parts.findLast(isToolUIPart)?.output);
console.log(client.parts.findLast((part) => part.type === 'text')?.text);
await server.close();
