// Holds the table of entries in docs/runtimes.md to what the programs in programs/ really do.
import { expect, test } from 'vitest';
import { postgresFolder, temporalCommand } from '../temporal/servers.mjs';
import { table } from './runtimes-page.js';

const ID = '9007199254740993';
export const calls = [`refund ${ID} failed`, `findOrder ${ID} succeeded`, `refund ${ID} succeeded`];
export const refunded = `Refunded ${ID}.`;
const NO_DISK = /SQLite does not run in Cloudflare Workers/;

/** For each row of the table: its program, what that gives where it works, and the error where it can't. */
export const ROWS: Record<string, { program: string; gives: unknown; fails?: RegExp; lacksServer?: boolean }> = {
  '`onrecord`, `onrecord/runtime`': {
    program: 'core',
    gives: { run: calls, stream: calls, approval: [true, 'Done.'], values: 'A-1 0.3 2024-02-29' },
  },
  '`onrecord/testing`': { program: 'testing', gives: { calls, difference: null } },
  '`onrecord/audit`': { program: 'audit', gives: [`invented_value ${ID}`] },
  '`onrecord/otel`': {
    program: 'otel',
    gives: ['execute_tool refund', 'execute_tool findOrder', 'execute_tool refund'],
  },
  '`onrecord/ai-sdk`': { program: 'ai-sdk', gives: calls },
  '`onrecord/openai-agents`': { program: 'openai-agents', gives: calls, fails: /only runs under withRecord/ },
  '`onrecord/langchain`': { program: 'langchain', gives: calls },
  '`onrecord/mcp`: `createHttpHandler`': { program: 'mcp-handler', gives: refunded },
  '`onrecord/mcp`: `connectMcp` with a URL': {
    program: 'mcp-url',
    gives: refunded,
  },
  '`onrecord/mcp`: `serveHttp`': { program: 'mcp-http', gives: refunded },
  '`onrecord/mcp`: `serveStdio`, `connectMcp` with a command': {
    program: 'mcp-stdio',
    gives: refunded,
    fails: /spawn.*not implemented/,
  },
  '`onrecord/conversations` in PostgreSQL': {
    program: 'conversations-postgres',
    gives: calls,
    lacksServer: !postgresFolder,
  },
  '`onrecord/conversations` in SQLite': { program: 'conversations-sqlite', gives: calls, fails: NO_DISK },
  '`onrecord/store`': { program: 'store', gives: calls, fails: NO_DISK },
  '`onrecord/temporal`, `onrecord/temporal/workflow`': {
    program: 'temporal',
    gives: { calls, ranTheExportedWorkflow: true },
    fails: /Build failed/,
    lacksServer: !temporalCommand,
  },
};

/** Declares a test for each cell of a column. A cell says "Yes" if the program works, and "No" if it fails. */
export function testColumn(column: string, run: (program: string) => Promise<unknown>) {
  for (const row of table('Entry')) {
    const { program, gives, fails, lacksServer } = ROWS[row.Entry];
    test.skipIf(lacksServer)(`${column}, ${row.Entry}: ${row[column]}`, async () => {
      const result = run(program);
      if (row[column] === 'Yes') expect(await result).toEqual(gives);
      else await expect(result).rejects.toThrow(fails ?? 'an error that ROWS names');
    });
  }
}
