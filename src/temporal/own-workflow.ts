// A run's id is also a workflow id, which the application's own workflows can have too. So nothing is done to a workflow
// before it is known to be the run's.
import type { Client, WorkflowHandle } from '@temporalio/client';
import { type RunRef, WORKFLOW, type WorkflowInput, workflowIdOf } from './protocol.js';

/** The key in a workflow's memo that names its run. Workflows of earlier releases and of sub-agents have none. */
const MEMO_KEY = 'onrecordRunId';

/** A run's own workflow. */
export interface OwnWorkflow {
  readonly running: boolean;
  /** Bound to this execution and those that continue it, whatever takes the id later. */
  readonly handle: Pick<WorkflowHandle, 'result' | 'cancel' | 'signal'>;
}

/** Whether an error is of one of Temporal's classes. */
export const isNamed = (error: unknown, name: string): boolean => (error as Error | undefined)?.name === name;

/** For `catch`: ignores a missing workflow, and rethrows any other error. */
export function unlessNotFound(error: unknown): undefined {
  if (!isNamed(error, 'WorkflowNotFoundError')) throw error;
}

async function latestUnder(client: Client, run: RunRef): Promise<OwnWorkflow | 'foreign' | undefined> {
  const id = workflowIdOf(run);
  const found = await client.workflow.getHandle(id).describe().catch(unlessNotFound);
  if (!found) return undefined;
  if (found.type !== WORKFLOW || (found.memo?.[MEMO_KEY] ?? run.runId) !== run.runId) return 'foreign';
  const firstExecutionRunId = found.raw.workflowExecutionInfo?.firstRunId || undefined;
  const chain = client.workflow.getHandle(id, undefined, { firstExecutionRunId });
  const result = (): Promise<unknown> => client.workflow.getHandle(id, found.runId).result();
  // The latest execution shows as continued for a moment, while the next one starts.
  const running = found.status.name === 'RUNNING' || found.status.name === 'CONTINUED_AS_NEW';
  return { running, handle: { ...chain, result } };
}

/** The workflow of a run. Undefined if there is none under its id, or the latest is someone else's. */
export async function workflowOf(client: Client, run: RunRef): Promise<OwnWorkflow | undefined> {
  const found = await latestUnder(client, run);
  return found === 'foreign' ? undefined : found;
}

/** Starts a run's workflow, unless that is running. False if another workflow is running under its id. */
export async function startWorkflow(client: Client, taskQueue: string, input: WorkflowInput): Promise<boolean> {
  try {
    await client.workflow.start<(input: WorkflowInput) => Promise<void>>(WORKFLOW, {
      workflowId: input.run.id,
      taskQueue,
      args: [input],
      memo: { [MEMO_KEY]: input.run.runId },
    });
    return true;
  } catch (error) {
    if (!isNamed(error, 'WorkflowExecutionAlreadyStartedError')) throw error;
    return (await latestUnder(client, input.run)) !== 'foreign';
  }
}
