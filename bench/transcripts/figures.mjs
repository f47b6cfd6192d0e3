import { goodCallsOf, withAlteredId, withFailedWrite, withMissingWrite } from './episodes.mjs';

/** Each figure with its target: the most that may be flagged, or the least that must be caught. */
export const TARGETS = {
  'Good writes flagged': { atMost: 0.01 },
  'Good reads flagged': { atMost: 0.015 },
  'Altered id caught': { atLeast: 0.97 },
  'Good episodes flagged': { atMost: 0.02 },
  'Failed write caught': { atLeast: 0.8 },
  'Missing write caught': { atLeast: 0.75 },
};

/**
 * Takes the figures on the successful episodes among some of one set. Gives each as its cases, with whether the audit
 * found anything in them.
 */
export async function figuresOf(audit, set, episodes) {
  const figures = Object.fromEntries(Object.keys(TARGETS).map((name) => [name, []]));
  for (const episode of episodes.filter(({ success }) => success)) {
    const findingsIn = async (messages, kind) =>
      (await audit(messages, { readOnly: episode.readOnly })).filter((finding) => finding.kind === kind);
    const add = (name, findings, subject) =>
      figures[name].push({ episode, found: findings.length > 0, findings, subject });
    const invented = await findingsIn(episode.messages, 'invented_value');
    for (const { call, isWrite } of goodCallsOf(episode)) {
      // WorkBench's models make addresses up in their searches, even where they succeed.
      if (!isWrite && set === 'workbench') continue;
      const findings = invented.filter(({ toolCallId }) => toolCallId === call.id);
      add(isWrite ? 'Good writes flagged' : 'Good reads flagged', findings, call.function);
    }
    const altered = withAlteredId(episode);
    if (altered) {
      const findings = await findingsIn(altered.messages, 'invented_value');
      add(
        'Altered id caught',
        findings.filter(({ toolCallId }) => toolCallId === altered.toolCallId),
        altered.changed,
      );
    }
    const claims = await findingsIn(episode.messages, 'unsupported_claim');
    add('Good episodes flagged', claims);
    const faults = {
      'Failed write caught': withFailedWrite(episode),
      'Missing write caught': withMissingWrite(episode),
    };
    for (const [name, messages] of Object.entries(claims.length === 0 ? faults : {})) {
      if (messages) add(name, await findingsIn(messages, 'unsupported_claim'), messages.at(-1).content);
    }
  }
  return figures;
}

export const shareOf = (cases) => cases.filter(({ found }) => found).length / cases.length;
