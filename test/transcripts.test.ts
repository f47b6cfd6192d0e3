import { audit } from 'onrecord/audit';
import { describe, expect, test } from 'vitest';
import { episodesOf, halfOf, SETS } from '../bench/transcripts/episodes.mjs';
import { figuresOf, shareOf, TARGETS } from '../bench/transcripts/figures.mjs';
import { dataPath, hasPublicData } from './providers/public-data.js';

describe.skipIf(!hasPublicData)('on real episodes, the default checks meet their targets', () => {
  test.each(SETS)('%s', async (set) => {
    const episodes = episodesOf(dataPath('transcripts'), set).filter((episode) => halfOf(episode) === 'held-out');
    const figures = await figuresOf(audit, set, episodes);
    for (const [name, { atMost = 1, atLeast = 0 }] of Object.entries(TARGETS)) {
      if (set === 'workbench' && name === 'Good reads flagged') continue;
      expect(shareOf(figures[name]), name).toBeGreaterThanOrEqual(atLeast);
      expect(shareOf(figures[name]), name).toBeLessThanOrEqual(atMost);
    }
  });
});
