import { StoreError } from '../store/store-error.js';
import { startViewer, type Viewer } from '../viewer/server.js';
import { readOptions, UsageError } from './command.js';
import { readerFor, STORE_HELP, STORE_OPTION } from './terminal.js';

const DEFAULT_PORT = 4747;

/** The help of `onrecord view`. */
export const help = `Usage: onrecord view [run] [options]

Serves a web page that shows the stored runs as they are written. Only this machine can open it.
With [run], a run's id or the start of the id, the printed link leads to that run.

Options:
${STORE_HELP}
  -p, --port <number>   Default: ${DEFAULT_PORT}, or any free port if that is taken`;

/** Runs `onrecord view`. */
export async function run(args: readonly string[]): Promise<number> {
  const { values, positionals } = readOptions(args, { ...STORE_OPTION, port: { type: 'string', short: 'p' } });
  const { port } = values;
  if (positionals.length > 1) throw new UsageError('Give at most one run id.');
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65_536))
    throw new UsageError('--port must be a number from 0 to 65535.');

  const reader = readerFor(values.store);
  const link = positionals.map((start) => `#/runs/${encodeURIComponent(reader.resolve(start))}`).join();
  let waiting = '';
  try {
    reader.db.connect();
  } catch (error) {
    if (!(error instanceof StoreError && error.code === 'missing')) throw error;
    waiting = ', once there are some';
  }
  const { url } = await startViewer(reader, Number(port ?? DEFAULT_PORT)).catch((error): Promise<Viewer> => {
    if (error?.code !== 'EADDRINUSE') throw error;
    if (port !== undefined) throw new Error(`Port ${port} is taken. Choose another with --port.`, { cause: error });
    return startViewer(reader, 0);
  });
  console.log(`Showing the runs in ${reader.path}${waiting}:\n\n  ${url}${link}\n\nPress Ctrl+C to stop.`);
  return 0;
}
