import { expect, test } from 'vitest';
import { deskTest, emptyProject } from './starter.js';

const app = emptyProject();

// This template's tsconfig.json holds nothing but references to two others.
test('create-vite: the React app builds, and Vitest runs the tools with no configuration', async () => {
  await app.run('npx --yes create-vite@9.4.1 app --template react-ts --no-interactive', app.scratch);
  await app.run('npm install --save-dev vitest@4.1.12');
  await app.addDesk('src', '.ts');
  app.write('src/desk.test.ts', deskTest('vitest'));
  await app.run('npm run build');
  expect(await app.run('npx --no vitest run')).toMatch(/Tests +1 passed/);
});
