import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/client';
import { getDefaultEnvironment } from '@modelcontextprotocol/client/stdio';
import { LineSplitter, MAX_MESSAGE_BYTES } from '../wire/lines.js';
import { ServerProcess } from '../wire/server-process.js';
import { protectResult, unmarkNumbers } from './exact-numbers.js';
import type { Link } from './link.js';
import type { StdioTarget } from './options.js';

const LOG_LENGTH = 2000;

/** Servers print banners and stray log lines to stdout. */
function messageIn(line: Buffer): JSONRPCMessage | undefined {
  try {
    return parseJSONRPCMessage(JSON.parse(protectResult(line.toString())));
  } catch {
    return undefined;
  }
}

/** Starts a server. Unlike the SDK's own transport, this one keeps every digit and knows how the process ended. */
export function stdioLink({ command, args = [], env, cwd, stderr }: StdioTarget): Link {
  let server: ServerProcess | undefined;
  const lines = new LineSplitter({
    line(bytes) {
      const message = messageIn(bytes);
      if (message) transport.onmessage?.(message);
    },
    overflow(_, isFirst) {
      link.lost ??= `sent a message of more than ${MAX_MESSAGE_BYTES} bytes`;
      if (isFirst) void server?.stop();
    },
  });
  const transport: Transport = {
    async start() {
      server = new ServerProcess(command, args, { cwd, env: { ...getDefaultEnvironment(), ...env }, stderr: 'pipe' });
      server.stdout.on('data', (chunk: Buffer) => lines.push(chunk));
      server.stderr?.setEncoding('utf8').on('data', (text: string) => {
        link.log = `${link.log ?? ''}${text}`.slice(-LOG_LENGTH);
        if (stderr !== 'ignore') process.stderr.write(text);
      });
      void server.ended.then(({ description }) => {
        lines.flush();
        link.lost ??= description;
        transport.onclose?.();
      });
    },
    async send(message) {
      server?.stdin.write(`${unmarkNumbers(JSON.stringify(message))}\n`);
    },
    async close() {
      await server?.stop();
    },
  };
  const link: Link = { transport };
  return link;
}
