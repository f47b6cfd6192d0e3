import { join } from 'node:path';
import { bundleWorkflowCode, DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';

/** Keeps the failures that tests bring about out of their output. Call it once, before any worker. */
export function quietTemporal() {
  const filter = makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' });
  Runtime.install({ logger: new DefaultLogger('ERROR'), telemetryOptions: { logging: { filter } } });
}

/** The workflow's bundle, from its source. */
export function bundleWorkflow() {
  const workflowsPath = join(import.meta.dirname, '../../src/temporal/workflow.ts');
  return bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('ERROR') });
}
