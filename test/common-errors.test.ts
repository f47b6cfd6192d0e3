// Makes each mistake on the page of common errors, and then applies the fix that the page gives.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { inCode } from './common-errors/in-code.js';
import { inProjects } from './common-errors/in-projects.js';
import { symptoms } from './common-errors/symptoms.js';
import { repository } from './support/user-project.js';

const read = (file: string) => readFileSync(join(repository, file), 'utf8');
const page = read('docs/errors.md');
const mistakes = { ...inCode, ...inProjects };

/** Jest is not installed here. `npm run test:starters` makes this mistake in a real Jest project. */
const IN_JEST = 'Must use import to load ES Module';

/** A message is a code span of three or more words that is neither a command nor an expression. */
function messagesIn(text: string): string[] {
  return [...text.matchAll(/(`+)(?!`)([\s\S]+?)(?<!`)\1(?!`)/g)]
    .map(([, , span]) => span.trim().replace(/\s+/g, ' '))
    .filter((span) => span.split(' ').length >= 3 && !/^np[mx] |\{ .* \}|=>/.test(span));
}

function patternFor(message: string): RegExp {
  const literals = message.split('…').map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return new RegExp(literals.join('.+'));
}

/** What a mistake returns or throws. A case's own failed assertion may quote the message, so it does not count. */
async function wordsFrom(mistake: () => unknown): Promise<string> {
  try {
    return String(await mistake());
  } catch (error) {
    if (error.name === 'AssertionError') throw error;
    return error.message;
  }
}

describe('the page and its cases', () => {
  test('every message that the page quotes has a case, and every case is on the page', () => {
    expect(messagesIn(page).sort()).toEqual([...Object.keys(mistakes), IN_JEST].sort());
  });

  test('every entry that quotes no message has a case too', () => {
    const headings = [...page.matchAll(/^### (.*)/gm)].map(([, heading]) => heading);
    expect(headings.filter((heading) => messagesIn(heading).length === 0)).toEqual(Object.keys(symptoms));
  });

  test('Jest’s message is the one that the test of its starter expects', () => {
    expect(read('test/starters/jest.check.ts')).toContain(`.rejects.toThrow('${IN_JEST}')`);
  });
});

test.each(Object.entries(mistakes))('the mistake gives "%s", and the fix ends it', async (message, attempt) => {
  expect(await wordsFrom(() => attempt(false))).toMatch(patternFor(message));
  expect(inspect(await attempt(true))).not.toMatch(patternFor(message));
});

test.each(Object.entries(symptoms))('%s, until it is fixed', (_heading, show) => show());
