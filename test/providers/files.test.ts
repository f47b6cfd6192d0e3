import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Agent, shape, tool, toolContent } from 'onrecord';
import { afterAll, describe, expect, test } from 'vitest';
import { serve, throughJson } from './harness.js';
import { paying, play, routes, TITLE } from './routes.js';

const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
const pdf = Buffer.from('%PDF-1.7 invoice');
const [png64, pdf64] = [png, pdf].map((bytes) => bytes.toString('base64'));
const [pngUrl, pdfUrl] = [`data:image/png;base64,${png64}`, `data:application/pdf;base64,${pdf64}`];

// Some packages download a link, so every link here leads to this server.
const fileServer = createServer(({ url }, response) => response.end(url?.endsWith('.pdf') ? pdf : png));
await once(fileServer.listen(0, '127.0.0.1'), 'listening');
afterAll(() => void fileServer.close());
const origin = `http://127.0.0.1:${(fileServer.address() as AddressInfo).port}`;
const [link, pdfLink] = [`${origin}/chart.png`, `${origin}/a.pdf`];
const files = [
  { type: 'image', image: new Uint8Array(png) },
  { type: 'file', data: pdf, mediaType: 'application/pdf', filename: 'invoice.pdf' },
  { type: 'image', image: new URL(link), mediaType: 'image/png' },
];

const chat = {
  parts: [
    { type: 'image_url', image_url: { url: pngUrl } },
    { type: 'file', file: { filename: 'invoice.pdf', file_data: pdfUrl } },
    { image_url: { url: link } },
  ],
  inInput: (body) => body.messages[0].content,
  inResult: (body) => body.messages[3].content.filter((part) => part.type !== 'text'),
};
const responses = {
  parts: [
    { type: 'input_image', image_url: pngUrl },
    { type: 'input_file', filename: 'invoice.pdf', file_data: pdfUrl },
    { image_url: link },
  ],
  inInput: (body) => body.input[0].content,
  inResult: (body) => body.input.find((item) => item.type === 'function_call_output').output,
};
const anthropic = {
  parts: [
    { type: 'image', source: { media_type: 'image/png', data: png64 } },
    { type: 'document', source: { media_type: 'application/pdf', data: pdf64 } },
    { type: 'image', source: { type: 'url', url: link } },
  ],
  inInput: (body) => body.messages[0].content,
  inResult: (body) => body.messages[2].content[0].content,
};
const google = {
  parts: [
    { inlineData: { mimeType: 'image/png', data: png64 } },
    { inlineData: { mimeType: 'application/pdf', data: pdf64 } },
  ],
  inInput: (body) => body.contents[0].parts,
  inResult: (body) => body.contents[2].parts.filter((part) => part.inlineData),
};

/** The requests of a run whose tool returns `parts`, and of a second run that goes on from its messages. */
async function requestsAfterResult(name, parts) {
  const { server, model } = await serve(name, [
    { calls: [{ name: 'scan' }] },
    { text: 'Seen.' },
    { text: 'Still seen.' },
  ]);
  const scan = tool({
    name: 'scan',
    description: 'Scan.',
    parameters: shape.object({}),
    execute: () => toolContent(parts),
  });
  const agent = new Agent({ name: 'reader', model, tools: [scan] });
  const { messages } = await agent.run('Scan it.');
  await agent.run([...throughJson(messages), { role: 'user', content: 'Again?' }]);
  return server.requests.slice(1);
}

describe.each([
  ['openai-compatible', chat],
  ['openai chat', chat],
  ['openai chat v3', chat],
  ['openai responses', responses],
  ['openai responses v3', responses],
  ['anthropic', anthropic],
  ['anthropic v3', anthropic],
  ['google', google],
])('%s', (name, { parts, inInput, inResult }) => {
  const given = files.slice(0, parts.length);

  test('is shown the images and files of the input, also after a trip through JSON', async () => {
    const { server, model } = await serve(name, () => ({ text: 'Seen.' }));
    const agent = new Agent({ name: 'reader', model });
    const { messages } = await agent.run([{ role: 'user', content: given }]);
    await agent.run([...throughJson(messages), { role: 'user', content: 'Again?' }]);
    expect(server.requests.map((request) => inInput(request.body))).toMatchObject([parts, parts]);
  });

  test("is shown the images and files of a tool's result, also after a trip through JSON", async () => {
    const requests = await requestsAfterResult(name, given);
    expect(requests.map((request) => inResult(request.body))).toMatchObject([parts, parts]);
  });
});

test('a result for chat completions is text that points to its attachments, and never base64', async () => {
  const [request] = await requestsAfterResult('openai chat', [
    'Two pages.',
    files[0],
    { type: 'file', data: Buffer.from('a,b\n1,é'), mediaType: 'text/csv', filename: 'rows.csv' },
    { type: 'file', data: Buffer.from('PK'), mediaType: 'application/zip' },
    { type: 'file', data: pdfLink, mediaType: 'application/pdf' },
  ]);
  expect(request.toolResults[0].text.split('\n')).toEqual([
    'Two pages.',
    '[image/png: see attachment 1 below]',
    '[rows.csv (text/csv)]',
    'a,b',
    '1,é',
    "[application/zip: this model can't be shown such a file]",
    `[application/pdf: ${pdfLink}]`,
  ]);
  expect(request.userTexts[1]).toBe('Attachment 1, from the result of scan and not from the user:');
});

describe.each(routes.filter(({ streamed }) => !streamed))(TITLE, (route) => {
  const kinds = {
    'text/csv': Buffer.from('rows in a table'),
    'application/json': Buffer.from('[1234567]'),
    'image/svg+xml': Buffer.from('<svg>shapes</svg>'),
    'image/png': png,
    'application/pdf': pdf,
    'audio/wav': Buffer.from('RIFF a recording'),
    'application/zip': Buffer.from('PK an archive'),
  };
  const parts = Object.entries(kinds).map(([mediaType, data]) => ({ type: 'file', data, mediaType }));

  test('each file of a result reaches the model, or the model and the record are told that it did not', async () => {
    const { requests, record, error } = await play(route, [paying('{}')], { result: toolContent(parts) });
    expect(error).toBeUndefined();
    const { rawBody } = requests[1];
    const warnings = (record.chatCompletions[1].warnings ?? []).map(({ message }) => message).join();
    const lost = Object.entries(kinds).filter(
      ([type, data]) =>
        !rawBody.includes(data.toString('base64')) &&
        !rawBody.includes(data.toString()) &&
        !(rawBody.includes(`[${type}: this model can't be shown such a file]`) && warnings.includes(type)),
    );
    expect(lost.map(([type]) => type)).toEqual([]);
  });
});

test('Bedrock is given the URL of an image that it would not fetch, and the record says so', async () => {
  const { server, model } = await serve('bedrock', [{ calls: [{ name: 'scan' }] }, { text: 'Seen.' }]);
  const scan = tool({
    name: 'scan',
    execute: () => toolContent([{ type: 'file', data: link, mediaType: 'image/png' }]),
  });
  const { diagnostics } = await new Agent({ name: 'reader', model, tools: [scan] }).run('Scan it.');
  expect(server.requests[1].toolResults[0].text).toBe(`[image/png: ${link}]`);
  expect(diagnostics.chatCompletions[1].warnings).toMatchObject([{ feature: 'file in a tool result' }]);
});
