import assert from 'node:assert/strict';
import { test } from 'node:test';
import { median } from './median.js';

test('orders numbers by value', () => assert.equal(median([10, 9, 100]), 10));

test('averages the middle two of an even count', () => assert.equal(median([4, 1, 3, 2]), 2.5));
