import { testTool } from 'onrecord/testing';
import { expect, onTestFinished, test } from 'vitest';
import { userProject } from '../../test/support/user-project.js';

const source = `
/**
 * @agentFunction
 * @readOnly
 * Lists the orders.
 */
export const list = () => [];

/** Counts the orders. @agentFunction @readOnly */
export const count = () => 0;

/**
 * Empties the basket.
 * @agentFunction
 * @readOnly false
 */
export const empty = () => {};

/**
 * Deletes the orders.
 * @agentFunction
 * @readonly
 */
export const wipe = () => {};

interface Order {
  /**
   * Its number, which is @readOnly in the API.
   * @readOnly
   * Not for the model.
   */
  id: string;
}

/** Saves an order, unlike a \`@readOnly\` tool. @agentFunction */
export const save = (order: Order) => order.id;

export class Desk {
  /** Gives the time. @agentFunction @readOnly */
  time() { return 12; }
}
`;

test("@readOnly marks a tool as a read, and neither JSDoc's @readonly nor a property's tag does", async () => {
  const project = userProject({ 'orders.ts': source });
  onTestFinished(() => project.remove());
  expect(project.generate()).toMatchObject({
    errors: [],
    warnings: ['orders.ts:22: @readonly does not mark a tool as a read. If the tool changes nothing, write @readOnly.'],
  });
  const { list, count, empty, wipe, save } = await project.load('orders.gen.ts');
  const calls = await Promise.all([list, count, empty, wipe, save].map((each) => testTool(each)));
  expect(calls.map(({ readOnly }) => readOnly)).toEqual([true, true, undefined, undefined, undefined]);
  expect(project.read('orders.gen.ts').match(/readOnly: true/g)).toHaveLength(3);
  expect([list.description, count.description]).toEqual(['Lists the orders.', 'Counts the orders.']);
  expect(JSON.stringify(save.inputSchema)).toContain('"Its number, which is @readOnly in the API."');

  project.write('orders.ts', source.replace('@readOnly false', '@readOnly unless it is full'));
  expect(project.generate().errors).toEqual([expect.stringContaining('@readOnly takes no text')]);
});
