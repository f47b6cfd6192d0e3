import type { RE2JS } from 're2js';

/** Loads the linear-time engine, which a program that has no patterns never needs. */
export function loadRe2(): typeof RE2JS;
