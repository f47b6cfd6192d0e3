import { leavesIn } from '../trail/leaves.js';

const OPENS_AS_ERROR =
  /^\W*(?:(?:an )?\w*error\b(?![- ]?(?:free|log|rate|count|handl))|(?:\w*exception|fatal|failure)\s*:|failed\b|traceback \(|(?:could not|couldn't|cannot|unable to)\b)/i;
const SHORT_COMPLAINT = /\b(?:not found|does not exist|no such|denied|invalid|not provided|not valid|not allowed)\b/i;
/** A Python dictionary, as `str` prints it. */
const PYTHON_FAILURE = /^\{(?:[^{[]{0,300}, )?'(?:(?:ok|success)': False|error': ['"{])/;
const EMPTY = /^(?:null|false|0|none|)$/i;

/**
 * Whether a result that counts as a success says of itself that it is none, as `{ "ok": false }` and "Error: …" do.
 * Only its top level is read, since a list of failed jobs is a fine result.
 */
export function looksFailed(text: string): boolean {
  return leavesIn(text).some(({ text: value, path, type }) => {
    if (type === 'key') return path?.step === 'error' && !path.outer;
    if (!path)
      return (
        OPENS_AS_ERROR.test(value) || PYTHON_FAILURE.test(value) || (value.length < 80 && SHORT_COMPLAINT.test(value))
      );
    if (path.outer) return path.outer.step === 'errors' && !path.outer.outer;
    const field = String(path.step).toLowerCase().replaceAll('_', '');
    if (field === 'ok' || field === 'success' || field === 'succeeded') return value === 'false';
    if (field === 'status' || field === 'statuscode') return /^(?:error|failed|failure|[45]\d\d)$/i.test(value);
    return /^(?:error|iserror|exitcode|returncode)$/.test(field) && !EMPTY.test(value);
  });
}
