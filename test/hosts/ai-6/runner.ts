import { type RunnerTask, type RunnerTestFile, TestRunner } from 'vitest';
import { ABOUT_AI_SDK, SHARED_FILES } from './files.js';

function aboutAiSdk(tasks: RunnerTask[]): RunnerTask[] {
  return tasks.filter((task) => {
    if (ABOUT_AI_SDK.test(task.name)) return true;
    if (task.type !== 'suite') return false;
    task.tasks = aboutAiSdk(task.tasks);
    return task.tasks.length > 0;
  });
}

/** Leaves out the other hosts' tests. `testNamePattern` would report hundreds as skipped, and hide the real skips. */
export default class AiSdkRunner extends TestRunner {
  declare onCollected: (files: RunnerTestFile[]) => unknown;

  onBeforeCollect() {
    const report = this.onCollected;
    this.onCollected = (files) => {
      for (const file of files) if (SHARED_FILES.includes(file.name)) file.tasks = aboutAiSdk(file.tasks);
      return report(files);
    };
  }
}
