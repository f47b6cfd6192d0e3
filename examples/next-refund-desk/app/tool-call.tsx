import { type DynamicToolUIPart, getToolName, type ToolUIPart } from 'ai';
import type { ReactNode } from 'react';

type Part = ToolUIPart | DynamicToolUIPart;

/** What would run, or did. It comes before the part's `input`, which a check may have corrected. */
interface Descriptor {
  toolName: string;
  arguments: Record<string, unknown>;
}

interface Props {
  part: Part;
  /** Whether the part is in the last message. A new message drops the calls that waited before it. */
  latest: boolean;
  disabled: boolean;
  decide(decision: { id: string; approved: boolean }): void;
}

const LABELS: Record<Part['state'], string> = {
  'input-streaming': 'Preparing',
  'input-available': 'Started',
  'approval-requested': 'Not run',
  'approval-responded': 'Decided',
  'output-available': 'Done',
  'output-error': 'Error',
  'output-denied': 'Denied',
};

export function ToolCall({ part, latest, disabled, decide }: Props): ReactNode {
  const call = (part.approval?.descriptor ?? { toolName: getToolName(part), arguments: part.input }) as Descriptor;
  if (part.state !== 'approval-requested' || !latest) {
    return (
      <div className="rounded-lg border border-stone-200 px-3 py-2 text-sm text-stone-600">
        <p className="flex justify-between gap-3">
          <code className="wrap-anywhere">
            {call.toolName} {JSON.stringify(call.arguments)}
          </code>
          <span className="font-medium">{LABELS[part.state]}</span>
        </p>
        {part.state === 'output-error' && <p className="mt-1 text-red-800">{part.errorText}</p>}
      </div>
    );
  }

  const { id, requestReason } = part.approval;
  return (
    <section aria-label="Approval" className="rounded-lg border border-amber-400 bg-amber-50 p-4">
      <h2 className="font-semibold">
        Run <code>{call.toolName}</code> with these arguments?
      </h2>
      {requestReason && <p className="text-sm">{requestReason}</p>}
      <dl className="my-3 font-mono text-sm">
        {Object.entries(call.arguments).map(([name, value]) => (
          <div key={name} className="flex gap-3">
            <dt className="w-20 text-stone-600">{name}</dt>
            <dd className="wrap-anywhere">{JSON.stringify(value)}</dd>
          </div>
        ))}
      </dl>
      <div className="flex gap-2">
        <button
          type="button"
          disabled={disabled}
          onClick={() => decide({ id, approved: true })}
          className="button primary"
        >
          Approve
        </button>
        <button type="button" disabled={disabled} onClick={() => decide({ id, approved: false })} className="button">
          Deny
        </button>
      </div>
    </section>
  );
}
