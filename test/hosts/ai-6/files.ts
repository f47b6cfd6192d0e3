// The test files that run a second time, with `ai` resolved to ai 6.

/** Every test in these uses the AI SDK. */
export const WHOLE_FILES = [
  'src/tools/ai-sdk/from-ai-sdk.test.ts',
  'test/conversations/route.test.ts',
  'test/hosts/{ai-sdk,ai-sdk-majors,use-chat}.test.ts',
];

/** These cover every host. Only the tests whose full names match `ABOUT_AI_SDK` run again. */
export const SHARED_FILES = [
  ...['answers', 'approvals', 'asks', 'endless-arguments', 'every-loop', 'metadata', 'results', 'tool-settings'].map(
    (name) => `test/hosts/${name}.test.ts`,
  ),
  'test/scenarios/never-learned.test.ts',
  'test/scenarios/same-record.test.ts',
  'src/otel/adapters.test.ts',
  'src/testing/adapters.test.ts',
];

export const ABOUT_AI_SDK = /AI SDK|useChat/;
