import { endsLine } from '../wire/outline.js';

/** Writes the server's output and the proxy's own answers to the client, and never one in the middle of the other. */
export class ClientOutput {
  /** The size of the answers that wait for a long line from the server to end. */
  waitingBytes = 0;
  readonly #write: (bytes: Buffer) => void;
  readonly #waiting: Buffer[] = [];
  #isMidLine = false;
  #serverHasEnded = false;

  constructor(write: (bytes: Buffer) => void) {
    this.#write = write;
  }

  /** Passes on some of the server's output. */
  pass(bytes: Buffer): void {
    this.#isMidLine = !endsLine(bytes);
    this.#write(bytes);
    this.#flush();
  }

  /** Sends a line of the proxy's own. */
  answer(text: string): void {
    const bytes = Buffer.from(`${text}\n`);
    this.#waiting.push(bytes);
    this.waitingBytes += bytes.length;
    this.#flush();
  }

  /** Says that no more comes from the server. @param owesLineBreak Its last line is an answer, which needs one to be read. */
  end(owesLineBreak: boolean): void {
    this.#serverHasEnded = true;
    if (owesLineBreak && this.#isMidLine) this.pass(Buffer.from('\n'));
    else this.#flush();
  }

  #flush(): void {
    if (this.#waiting.length === 0 || (this.#isMidLine && !this.#serverHasEnded)) return;
    if (this.#isMidLine) this.#write(Buffer.from('\n'));
    this.#isMidLine = false;
    this.waitingBytes = 0;
    for (const bytes of this.#waiting.splice(0)) this.#write(bytes);
  }
}
