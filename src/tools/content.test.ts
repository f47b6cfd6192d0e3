import { toolContent } from 'onrecord';
import { expect, test } from 'vitest';

test('toolContent asks for a list when it is given one part', () => {
  expect(() => toolContent({ type: 'image', image: new Uint8Array(1) })).toThrow('takes a list of parts');
});
