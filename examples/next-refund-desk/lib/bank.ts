// A pretend bank. It keeps its books in a file, so you can see what was really paid.
import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Transfer {
  customer: string;
  orderId: string;
  amount: string;
  /** A real bank pays each key once. This one pays whenever it is asked, so that a double payment would show. */
  idempotencyKey: string;
}

type Entry = Transfer & { state: 'started' | 'paid' };

const LEDGER = '.bank/ledger.jsonl';
/** While this file exists, no transfer ends. That gives you time to close the tab or kill the server. */
const HOLD = '.bank/hold';

function book(entry: Entry): void {
  mkdirSync('.bank', { recursive: true });
  appendFileSync(LEDGER, `${JSON.stringify(entry)}\n`);
}

export async function pay(transfer: Transfer, signal: AbortSignal): Promise<void> {
  book({ ...transfer, state: 'started' });
  do await sleep(600, undefined, { signal });
  while (existsSync(HOLD));
  book({ ...transfer, state: 'paid' });
}

export function paidTo(customer: string): Transfer[] {
  const lines = existsSync(LEDGER) ? readFileSync(LEDGER, 'utf8').split('\n').filter(Boolean) : [];
  const entries = lines.map((line): Entry => JSON.parse(line));
  return entries.filter((entry) => entry.customer === customer && entry.state === 'paid');
}
