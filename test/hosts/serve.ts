import { onTestFinished, vi } from 'vitest';
import { type ModelServer, type Script, startModelServer } from '../support/model-server.js';

/** Waits for a stream's record, which can come after its last chunk, however loaded the machine is. */
export function eventually(assertion: () => void): Promise<void> {
  return vi.waitFor(assertion, { timeout: 20_000, interval: 5 });
}

/** A model server that closes with the test. */
export async function serve(script: Script): Promise<ModelServer> {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return server;
}
