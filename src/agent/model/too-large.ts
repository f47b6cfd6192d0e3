import { messageOf } from '../../values/errors.js';
import { fieldsOf } from './wire.js';

const TOO_LARGE =
  /context[ _](length|window)|prompt is too long|input is too long|exceeds the maximum number of tokens/i;

/** Whether a provider refused a request for its size, so that a shorter one may do. */
export function isTooLarge(error: unknown): boolean {
  return fieldsOf(error).statusCode === 413 || TOO_LARGE.test(messageOf(error));
}
