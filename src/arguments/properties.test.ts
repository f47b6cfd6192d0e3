import fc from 'fast-check';
import * as onrecord from 'onrecord';
import { it } from 'vitest';
import { createDecoder } from './decoder.js';
import { properties } from './fixtures/properties.mjs';
import { parseNatively } from './json/native-parse.js';
import { replayableInput } from './replayable-input.js';

it.each(Object.entries(properties({ ...onrecord, createDecoder, parseNatively, replayableInput })))(
  '%s',
  (_, property) => {
    fc.assert(property, { seed: 20270503, numRuns: 400 });
  },
);
