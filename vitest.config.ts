import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const src = fileURLToPath(new URL('./src', import.meta.url));

export default defineConfig({
  resolve: {
    alias: [
      { find: /^onrecord$/, replacement: `${src}/index.ts` },
      { find: /^onrecord\/runtime$/, replacement: `${src}/runtime.ts` },
      { find: /^onrecord\/(ai-sdk|openai-agents|langchain|mcp)$/, replacement: `${src}/adapters/$1/index.ts` },
      { find: /^onrecord\/(audit|conversations|store|otel|testing|temporal)$/, replacement: `${src}/$1/index.ts` },
    ],
  },
  test: {
    include: ['src/**/*.test.ts', 'test/**/*.test.ts'],
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    env: {
      DO_NOT_TRACK: '1',
      OPENAI_AGENTS_DISABLE_TRACING: '1',
      LANGSMITH_TRACING: 'false',
      LANGCHAIN_TRACING_V2: 'false',
    },
  },
});
