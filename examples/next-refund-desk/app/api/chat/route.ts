import { after } from 'next/server';
import { chatRoute } from 'onrecord/ai-sdk';
import { openConversations } from 'onrecord/conversations';
import { agent } from '@/lib/agent';
import { signedInCustomer } from '@/lib/demo-sign-in';

const handler = chatRoute({
  chats: openConversations(),
  agent,
  owner: async () => {
    const customer = await signedInCustomer();
    return customer === undefined ? undefined : { ownerId: customer, context: { customer } };
  },
  waitUntil: after,
});

export { handler as GET, handler as POST };
