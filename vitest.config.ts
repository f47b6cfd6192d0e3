import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { SHARED_FILES, WHOLE_FILES } from './test/hosts/ai-6/files.js';

const src = fileURLToPath(new URL('./src', import.meta.url));
const ai6 = fileURLToPath(new URL('./test/hosts/ai-6', import.meta.url));

const alias = [
  { find: /^onrecord$/, replacement: `${src}/index.ts` },
  { find: /^onrecord\/runtime$/, replacement: `${src}/runtime.ts` },
  { find: /^onrecord\/(ai-sdk|openai-agents|langchain|mcp)$/, replacement: `${src}/adapters/$1/index.ts` },
  { find: /^onrecord\/(audit|conversations|store|otel|testing|temporal)$/, replacement: `${src}/$1/index.ts` },
];
const timeouts = { testTimeout: 60_000, hookTimeout: 120_000 };
const env = {
  DO_NOT_TRACK: '1',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
  LANGCHAIN_TRACING_V2: 'false',
};

/** The tests that drive a browser, a Temporal server or many processes. `npm run test:slow` runs them. */
const SLOW = ['test/{viewer,temporal,scenarios,mcp}/**/*.test.ts', 'test/**/processes.test.ts'];

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      {
        resolve: { alias },
        test: { name: 'main', include: ['src/**/*.test.ts', 'test/**/*.test.ts'], exclude: SLOW, env, ...timeouts },
      },
      { resolve: { alias }, test: { name: 'slow', include: SLOW, env, ...timeouts } },
      // The AI SDK's tests again, with ai 6 and its provider packages.
      {
        resolve: {
          alias: [
            ...alias,
            { find: /^ai$/, replacement: 'ai-v6' },
            { find: /^@ai-sdk\/(openai|anthropic)$/, replacement: 'ai-sdk-$1-v3' },
            { find: /^@ai-sdk\/openai-compatible$/, replacement: `${ai6}/openai-compatible.ts` },
          ],
        },
        test: {
          name: 'ai-6',
          include: [...WHOLE_FILES, ...SHARED_FILES],
          runner: `${ai6}/runner.ts`,
          // The files share their imports, which would otherwise take longer than the tests.
          isolate: false,
          env: { ...env, ONRECORD_TEST_AI: '6' },
          ...timeouts,
        },
      },
    ],
  },
});
