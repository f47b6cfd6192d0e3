import { describe, expect, test } from 'vitest';
import { agentWith, calling, doing } from '../../test/support/agents.js';
import { frozenCopy, mutableCopy } from './copy.js';
import { toPlainJson, toPlainText } from './plain-json.js';
import { reviveValue, saveValue } from './saved-value.js';

/** People who are each in `each` teams, and teams that list their members. */
function company(count, each = count, make = (row) => row) {
  const people = Array.from({ length: count }, (_, id) => make({ id, name: `person ${id}`, teams: [] }));
  const teams = Array.from({ length: count }, (_, id) => make({ id, name: `team ${id}`, members: [] }));
  for (const person of people) {
    for (let step = 0; step < each; step++) {
      const team = teams[(person.id + step) % count];
      person.teams.push(team);
      team.members.push(person);
    }
  }
  return { people, teams };
}

/** As an ORM's row: `toJSON` gives a new object each time. */
class Row {
  constructor(fields) {
    Object.assign(this, fields);
  }
  toJSON() {
    return { ...this };
  }
}

function doubled(levels, leaf = { name: 'leaf' }) {
  let value = leaf;
  for (let level = 0; level < levels; level++) value = { left: value, right: value };
  return value;
}

const stored = (value) => reviveValue(JSON.parse(JSON.stringify(saveValue(value))));

/** What a `[Same as $.…]` stands for. */
function follow(root, json) {
  const path = /^\[Same as \$(.*)\]$/.exec(typeof json === 'string' ? json : '')?.[1];
  return path === undefined ? json : path.match(/\w+/g).reduce((part, key) => part[key], root);
}

describe('as the model is told them', () => {
  test('five people and five teams that refer to each other are a short result, and a short record', async () => {
    const agent = agentWith([calling('t'), 'Done.'], [doing('t', () => company(5))]);
    const { diagnostics } = await agent.run('Go.');
    expect(diagnostics.toolCalls[0].resultText.length).toBeLessThan(5000);
    expect(JSON.stringify(diagnostics).length).toBeLessThan(50_000);
  });

  test.each([
    ['plain rows', company(5)],
    ['rows with toJSON', company(5, 5, (row) => new Row(row))],
    ['rows that form a chain past the depth limit', company(2000, 2)],
  ])('every link of %s leads to the right row', (_, value) => {
    const json = toPlainJson(value);
    expect(JSON.stringify(json)).not.toMatch(/Too deep|Circular/);
    expect(json.people.map(({ teams }) => teams.map((team) => follow(json, team).name))).toEqual(
      value.people.map(({ teams }) => teams.map(({ name }) => name)),
    );
  });

  test('ten times the rows are about ten times the text', () => {
    const [small, large] = [100, 1000].map((count) => toPlainText(company(count, 5)).length);
    expect(large / small).toBeLessThan(11);
  });

  test.each([2, 3, 4, 5, 6, 10])('%i people in as many teams stay under 50 kB', (count) => {
    expect(toPlainText(company(count).people).length).toBeLessThan(50_000);
  });

  test('shared parts of shared parts do not multiply', () => {
    expect(toPlainText(doubled(60)).length).toBeLessThan(20_000);
    expect(toPlainText(doubled(14, { text: 'x'.repeat(5000) })).length).toBeLessThan(20_000);
  });

  test('an object that many rows share is printed in each, as JSON would', () => {
    const owner = { name: 'Acme', address: { town: 'Leeds' }, notes: 'x'.repeat(500) };
    const rows = Array.from({ length: 5000 }, (_, id) => ({ id, owner }));
    expect(toPlainText(rows)).toBe(JSON.stringify(rows));
  });

  test('children that point back to their parent are marked as circular', () => {
    const order = { lines: [] };
    order.lines.push({ sku: 'a', order }, { sku: 'b', order });
    expect(toPlainText(order)).toBe('{"lines":[{"sku":"a","order":"[Circular]"},{"sku":"b","order":"[Circular]"}]}');
  });

  test('among linked rows, a small shared object is repeated and a large one is not', () => {
    const value = company(5);
    const [address, policy] = [{ town: 'Leeds' }, { text: 'x'.repeat(1000) }];
    for (const person of value.people) Object.assign(person, { address, policy });
    expect(toPlainJson(value).people[4]).toMatchObject({ address, policy: '[Same as $.people[0].policy]' });
  });
});

describe.each([
  ['a frozen copy', frozenCopy],
  ['a mutable copy', mutableCopy],
  ['the saved form', stored],
])('%s', (_, copy) => {
  test.each([
    [12, 12],
    [5000, 2],
  ])('holds each of %i linked rows once', (count, each) => {
    const value = company(count, each);
    const { people, teams } = copy(value);
    expect(people.some((person, id) => person === value.people[id])).toBe(false);
    expect(people.every((person, id) => person.teams[0] === teams[id] && teams[id].members.includes(person))).toBe(
      true,
    );
  });

  test('holds shared parts of shared parts once', () => {
    const { left, right } = copy(doubled(60));
    expect(left === right).toBe(true);
  });

  test('closes a cycle through a Map and a Set', () => {
    const value = { byName: new Map(), all: new Set() };
    value.byName.set('self', value);
    value.all.add(value);
    const copied = copy(value);
    expect([copied.byName.get('self') === copied, copied.all.has(copied)]).toEqual([true, true]);
  });
});

test('a frozen copy of linked rows is frozen throughout', () => {
  const { people, teams } = frozenCopy(company(2000, 2));
  expect([...people, ...teams].every((row) => Object.isFrozen(row) && Object.isFrozen(row.teams ?? row.members))).toBe(
    true,
  );
});

test('a mutable copy keeps two uses of one object apart', () => {
  const address = { town: 'Leeds' };
  const copy = mutableCopy({ from: address, to: address });
  copy.to.town = 'York';
  expect(copy.from.town).toBe('Leeds');
});

test('rows with toJSON are saved once each', () => {
  const { people, teams } = stored(company(12, 12, (row) => new Row(row)));
  expect(people[3].teams[0] === teams[3]).toBe(true);
});
