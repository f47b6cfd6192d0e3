import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

// The first release generated this file. Never regenerate it.
const fixture = (name) => readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');

test('a released file with a large type passes a check until its source changes', async () => {
  const source = fixture('large-v1.ts');
  const project = userProject({ 'large.ts': source, 'large.gen.ts': fixture('large-v1.gen.ts') });
  onTestFinished(() => project.remove());
  expect(project.generate({ check: true })).toMatchObject({ errors: [], changes: [] });
  expect((await project.load('large.gen.ts')).post.inputSchema).toHaveProperty('$defs');

  project.write('large.ts', source.replace('text: string', 'text: string; title: string'));
  expect(project.generate({ check: true }).changes).toEqual(['write large.gen.ts']);

  project.write('large.ts', source);
  expect(project.generate().changes).toEqual(['write large.gen.ts']);
  expect(project.read('large.gen.ts')).toContain("typeName: 'Level4'");
});
