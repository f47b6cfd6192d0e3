import { exec } from 'node:child_process';
import { promisify } from 'node:util';

/** The environment without what npm sets for a script, which would point a nested npm back at the repository. */
export const ownEnv = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_local_prefix)/.test(name)),
);

/** Runs a command, and fails with all that it printed. */
export const shell = (command: string, cwd: string, env = {}) =>
  promisify(exec)(command, { cwd, env: { ...ownEnv, ...env } }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
