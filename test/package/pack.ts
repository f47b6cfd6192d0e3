// Packing rebuilds dist, so it is done once, before any test file starts. A test gets the path from `inject('tarball')`.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { shell } from './support.js';

export default async function pack(project: TestProject): Promise<() => void> {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-'));
  await shell(`npm pack --pack-destination "${folder}"`, join(import.meta.dirname, '..', '..'));
  project.provide('tarball', join(folder, ...readdirSync(folder)));
  return () => rmSync(folder, { recursive: true });
}
