// Temporal tells an activity of a cancellation only in the answer to a heartbeat. Temporal Cloud bills for those, and a
// worker has one throttle for all its activities, the user's too. So the throttle stays as it is, and the worker reads
// the workflow's description, which is not billed, to stop a tool without waiting for the next heartbeat.
import { CancelledFailure, type Context } from '@temporalio/activity';

const LOOK_EVERY_MS = 1000;

/** `PENDING_ACTIVITY_STATE_CANCEL_REQUESTED` in Temporal's API. */
const CANCEL_REQUESTED = 3;

interface Watch {
  /** With the id of the activity that each one stops. */
  readonly activities: Map<AbortController, string>;
  readonly timer: ReturnType<typeof setInterval>;
}

/** Looks for cancellations on behalf of one worker's activities, with one request for all those of a workflow. */
export class CancelWatch {
  /** By the execution's id. */
  readonly #watches = new Map<string, Watch>();

  /** Runs an activity's work, with a signal that fires once its workflow has asked to cancel it. */
  async during<T>(context: Context, work: (cancelled: AbortSignal) => Promise<T>): Promise<T> {
    const { activityId, workflowExecution: execution } = context.info;
    const controller = new AbortController();
    if (!execution) return work(controller.signal);
    const watch = this.#watches.get(execution.runId) ?? startWatch(context, execution);
    this.#watches.set(execution.runId, watch);
    watch.activities.set(controller, activityId);
    try {
      return await work(controller.signal);
    } finally {
      watch.activities.delete(controller);
      if (watch.activities.size === 0) {
        clearInterval(watch.timer);
        this.#watches.delete(execution.runId);
      }
    }
  }
}

function startWatch(context: Context, execution: { workflowId: string; runId: string }): Watch {
  const activities: Watch['activities'] = new Map();
  let looking = false;
  async function look(): Promise<void> {
    if (looking) return;
    looking = true;
    try {
      const { workflowService, options } = context.client;
      const request = { namespace: options.namespace, execution };
      const { pendingActivities } = await workflowService.describeWorkflowExecution(request);
      const asked = pendingActivities.filter(({ state }) => state === CANCEL_REQUESTED);
      const ids = new Set(asked.map(({ activityId }) => activityId));
      for (const [controller, id] of activities) if (ids.has(id)) controller.abort(new CancelledFailure('CANCELLED'));
    } catch {
      // The next heartbeat still brings the cancellation.
    } finally {
      looking = false;
    }
  }
  return { activities, timer: setInterval(look, LOOK_EVERY_MS) };
}
