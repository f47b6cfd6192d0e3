import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/starters/*.check.ts'],
    globalSetup: 'test/package/pack.ts',
    testTimeout: 600_000,
    hookTimeout: 900_000,
  },
});
