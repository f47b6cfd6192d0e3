import type * as Validator from '@cfworker/json-schema';
import type { RE2JS } from 're2js';

/** Loads the linear-time engine, which a program that has no patterns never needs. */
export function loadRe2(): typeof RE2JS;

/** Loads the JSON Schema validator. Only formats, string lengths, references and the rarer keywords need it. */
export function loadValidator(): typeof Validator;
