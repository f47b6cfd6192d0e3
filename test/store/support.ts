import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Agent, type AgentOptions, type RunDiagnostics, recordRun } from 'onrecord';
import { type RunStore, type StoreRunsOptions, storeRuns } from 'onrecord/store';
import { expect, onTestFinished } from 'vitest';
import { type Script, startModelServer } from '../support/model-server.js';

/** A path for a store, in a folder that goes when the test ends. */
export function scratchPath(): string {
  const folder = mkdtempSync(join(tmpdir(), 'onrecord-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return join(folder, 'runs.db');
}

/** Where a file of the fixtures is. */
export const fixture = (name) => join(import.meta.dirname, 'fixtures', name);

/** The path of a copy of a saved store. */
export function copyOf(name) {
  const path = scratchPath();
  copyFileSync(fixture(name), path);
  return path;
}

/** Starts a script, and resolves when it has printed something. The function that it gives kills it. */
export async function started(file: string, ...args: string[]) {
  const child = spawn(process.execPath, [file, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const closed = once(child, 'close');
  let output = '';
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  await Promise.race([once(child.stdout, 'data'), closed]);
  return async () => {
    child.kill('SIGKILL');
    expect(await closed).toEqual([null, 'SIGKILL']);
    return output;
  };
}

/** Closes a store when the test ends. */
export function closing(store: RunStore): RunStore {
  onTestFinished(() => store.close());
  return store;
}

/** Stores the test's runs. */
export function recording(options: StoreRunsOptions = {}): RunStore {
  return closing(storeRuns({ path: options.path ?? scratchPath(), ...options }));
}

/** An agent whose model plays a script. */
export async function scriptedAgent(name: string, script: Script, options: Partial<AgentOptions> = {}): Promise<Agent> {
  const server = await startModelServer(script);
  onTestFinished(server.close);
  return new Agent({ name, model: server.model(), ...options });
}

/** The record of a run with one call, which returned `result`. */
export async function runReturning(result: unknown, agentName = 'clerk'): Promise<RunDiagnostics> {
  const run = await recordRun({ agentName }, (builder) => {
    builder.startToolCall({ toolName: 'lookUp' }).succeed(result);
    return builder;
  });
  return run.diagnostics;
}

/** A record's JSON form, which holds all of it. */
export function jsonOf(record: RunDiagnostics | undefined): unknown {
  return JSON.parse(JSON.stringify(record ?? null));
}
