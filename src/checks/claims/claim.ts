import { shorten } from '../../values/shorten.js';
import type { Deed } from './deeds.js';
import type { ReadClaim } from './english.js';

/** A claim, from any reader. */
export interface Claim extends ReadClaim {
  /** Whether a call is of a tool that `readClaims` named for this claim. */
  readonly isOfTool?: ((deed: Deed) => boolean) | undefined;
}

/** A claim that the record does not support. */
export interface Unsupported {
  readonly quote: string;
  /** What the record shows. */
  readonly because: string;
  /** The call that shows it, if one does. */
  readonly deed?: Deed | undefined;
}

/** A claim, with the call that did not do what it says. */
export function refutedBy({ quote }: Claim, deed: Deed): Unsupported {
  const { toolName, outcome, text, placed } = deed.call;
  const because =
    outcome === 'refused'
      ? `${toolName} was not run. ${shorten(placed?.call.check?.reason ?? '', 200)}`.trimEnd()
      : `the call of ${toolName} ${outcome === 'unknown' ? 'has an unknown outcome' : 'failed'}. It said: ${shorten(text, 200)}`;
  return { quote, because, deed };
}
