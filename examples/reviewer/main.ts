// A reviewer agent fixes issues in real files, and one of its tools checks its claims. Run it with `npm start`.
import { isDeepStrictEqual } from 'node:util';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { Agent, type LanguageModel, RunError } from 'onrecord';
import { storeRuns } from 'onrecord/store';
import { ISSUES, Project } from './project.js';
import { bindReview } from './review.gen.js';
import { Review } from './review.js';
import { startScriptedServer } from './scripted-server.js';
import { printTimeline, styled } from './timeline.js';

/** Runs the agent on a fresh copy of the project, and gives what came of it. */
async function reviewWith(model: LanguageModel, title: string): Promise<object> {
  const project = new Project();
  const review = new Review(project);
  const agent = new Agent({
    name: 'reviewer',
    model,
    instructions: 'Fix each open issue with the smallest edit, and record a decision on each. Then sum up in one line.',
    tools: bindReview(review),
    onEvent: printTimeline,
  });

  try {
    console.log(`\n${styled('bold', title)}\n${styled('dim', `Working in ${project.folder}`)}\n`);
    const { diagnostics } = await agent.run('Work through the open issues.');

    const changes = project.changes();
    console.log();
    for (const { issueId, path } of ISSUES) {
      const action = review.decisions.get(issueId)?.action ?? 'no decision';
      console.log(`  Issue ${issueId}: ${action}. On disk, ${path} is ${path in changes ? 'changed' : 'unchanged'}.`);
    }
    return { calls: diagnostics.toolCalls.map((call) => [call.arguments, call.resultText]), changes };
  } finally {
    project.remove();
  }
}

async function withScriptedModel(): Promise<void> {
  console.log(
    `${styled('bold', 'The model is scripted:')} a small server on loopback plays it, and estimates the tokens.`,
  );
  console.log(
    'The tools, the files and the record are real. Watch issue 8: its edit fails, and the model claims it anyway.',
  );
  console.log(styled('dim', 'For a real model, set OPENAI_MODEL, and OPENAI_API_KEY or OPENAI_BASE_URL.'));

  const provider = createOpenAICompatible({ name: 'scripted', baseURL: await startScriptedServer() });
  const literal = await reviewWith(provider('literal'), 'Run 1: literal arguments');
  const stringified = await reviewWith(
    provider('stringified'),
    'Run 2: stringified arguments, as some providers send them',
  );

  if (!isDeepStrictEqual(literal, stringified)) return giveUp('The two runs came out differently.');
  console.log(`\n${styled('green', 'Both runs came to the same result:')} the same arguments, decisions and files.`);
}

async function withRealModel(name: string): Promise<void> {
  const { OPENAI_API_KEY: apiKey, OPENAI_BASE_URL } = process.env;
  const baseURL = OPENAI_BASE_URL || 'https://api.openai.com/v1';
  if (!apiKey && !OPENAI_BASE_URL) return giveUp(`To use ${name}, set OPENAI_API_KEY or OPENAI_BASE_URL as well.`);
  if (!/^https?:\/\//.test(baseURL) || !URL.canParse(baseURL))
    return giveUp('OPENAI_BASE_URL must be a URL such as http://localhost:11434/v1.');

  console.log(`The model is ${name}, at ${new URL(baseURL).origin}.`);
  await reviewWith(createOpenAICompatible({ name: 'openai-compatible', baseURL, apiKey })(name), 'Review');
}

function giveUp(message: string): void {
  console.error(`\n${styled('red', message)}`);
  process.exitCode = 1;
}

const store = storeRuns();
const { OPENAI_MODEL } = process.env;
try {
  await (OPENAI_MODEL ? withRealModel(OPENAI_MODEL) : withScriptedModel());
} catch (error) {
  if (!(error instanceof RunError)) throw error;
  giveUp(error.message);
}

if (store.list({ limit: 1 }).length > 0) {
  console.log(`\nEach run is stored in ${store.path}. To explore them in a browser:\n`);
  console.log(
    `  ${styled('bold', 'node dist/cli/main.js view')}   ${styled('dim', '# in your own project: npx onrecord view')}\n`,
  );
}
