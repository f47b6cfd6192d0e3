// Signatures that take the request types of real packages, each with a call that its tool must accept unchanged.

/** The versions that the figures in the docs belong to. */
export const packages = {
  stripe: '23.4.0',
  prisma: '7.10.1',
  '@prisma/client': '7.10.1',
  '@octokit/rest': '22.0.1',
  '@slack/web-api': '8.8.0',
  '@notionhq/client': '5.26.0',
  googleapis: '178.0.0',
};

/** Four models that refer to each other. Prisma writes the request types from it. */
export const prismaSchema = `generator client {
  provider = "prisma-client"
  output   = "./prisma"
  importFileExtension = "js"
}
datasource db {
  provider = "postgresql"
}
model Customer {
  id      Int     @id @default(autoincrement())
  email   String  @unique
  profile Json?
  orders  Order[]
}
model Order {
  id         BigInt   @id @default(autoincrement())
  total      Decimal
  placedAt   DateTime @default(now())
  receipt    Bytes?
  customer   Customer @relation(fields: [customerId], references: [id])
  customerId Int
  lines      Line[]
}
model Line {
  id        Int     @id @default(autoincrement())
  quantity  Int
  order     Order   @relation(fields: [orderId], references: [id])
  orderId   BigInt
  product   Product @relation(fields: [productId], references: [id])
  productId Int
}
model Product {
  id    Int      @id @default(autoincrement())
  name  String
  price Decimal
  tags  String[]
  lines Line[]
}
`;

const imports = {
  Stripe: "import type Stripe from 'stripe';",
  Prisma: "import type { Prisma } from './prisma/client.js';",
  Octokit: "import type { RestEndpointMethodTypes as Methods } from '@octokit/rest';",
  Slack: "import type * as slack from '@slack/web-api';",
  Notion: "import type * as notion from '@notionhq/client';",
  googleapis: "import type { calendar_v3, drive_v3, sheets_v4 } from 'googleapis';",
};

const amount = '1234567890.123456789012';
const repository = { owner: 'acme', repo: 'shop' };
const richText = [{ text: { content: 'Hello' } }];

const requests = [
  ['Stripe', 'Stripe.PriceCreateParams', { currency: 'eur', unit_amount_decimal: amount, metadata: { a: 'b' } }],
  ['Stripe', 'Stripe.PaymentIntentCreateParams', { amount: 1990, currency: 'eur' }],
  [
    'Stripe',
    'Stripe.Checkout.SessionCreateParams',
    { mode: 'payment', line_items: [{ price_data: { currency: 'eur', unit_amount_decimal: amount }, quantity: 1 }] },
  ],
  ['Prisma', 'Prisma.Decimal', amount],
  [
    'Prisma',
    'Prisma.OrderCreateInput',
    { total: amount, customer: { create: { email: 'a@example.com', profile: { a: [1] } } } },
  ],
  ['Prisma', 'Prisma.OrderWhereInput', { total: { gt: amount }, lines: { some: { product: { name: 'Tea' } } } }],
  ['Prisma', 'Prisma.OrderFindManyArgs', { where: { customerId: 1 }, include: { lines: true }, take: 5 }],
  ['Octokit', "Methods['issues']['create']['parameters']", { ...repository, title: 'Broken', labels: ['bug'] }],
  [
    'Octokit',
    "Methods['repos']['createRepoRuleset']['parameters']",
    { ...repository, name: 'main', enforcement: 'active', rules: [{ type: 'deletion' }] },
  ],
  [
    'Slack',
    'slack.ChatPostMessageArguments',
    { channel: 'C1', blocks: [{ type: 'section', text: { type: 'mrkdwn', text: 'Hello' } }] },
  ],
  [
    'Slack',
    'slack.ViewsOpenArguments',
    { trigger_id: 't', view: { type: 'modal', title: { type: 'plain_text', text: 'Hello' }, blocks: [] } },
  ],
  [
    'Notion',
    'notion.CreatePageParameters',
    {
      parent: { page_id: 'p' },
      properties: { title: { title: richText } },
      children: [{ paragraph: { rich_text: richText } }],
    },
  ],
  [
    'Notion',
    'notion.QueryDataSourceParameters',
    { data_source_id: 'd', filter: { and: [{ property: 'Done', checkbox: { equals: true } }] } },
  ],
  [
    'googleapis',
    'calendar_v3.Params$Resource$Events$Insert',
    { calendarId: 'primary', requestBody: { summary: 'Lunch' } },
  ],
  ['googleapis', 'drive_v3.Params$Resource$Files$Create', { requestBody: { name: 'a.txt' }, media: { body: 'Hello' } }],
  [
    'googleapis',
    'sheets_v4.Params$Resource$Spreadsheets$Batchupdate',
    { spreadsheetId: 's', requestBody: { requests: [{ addSheet: { properties: { title: 'May' } } }] } },
  ],
];

/** One source file for each request type. */
export const signatures = requests.map(([owner, type, request]) => ({
  owner,
  type,
  request,
  source: `${imports[owner]}

/**
 * Send the request.
 * @agentFunction
 * @param request The request.
 */
export function send(request: ${type}): void {
  void request;
}
`,
}));
