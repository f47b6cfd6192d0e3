// What providers' own tools put in a reply, for a turn's `native`.

/** Anthropic's blocks for a web search that finds one page. */
export const anthropicSearch = (title: string, id = 'srvtoolu_1') => [
  { type: 'server_tool_use', id, name: 'web_search', input: { query: 'orders' } },
  {
    type: 'web_search_tool_result',
    tool_use_id: id,
    content: [
      { type: 'web_search_result', url: 'https://example.com/', title, encrypted_content: 'x', page_age: null },
    ],
  },
];

/** OpenAI's item for a web search. */
export const openAiSearch = (query: string, status = 'completed') => [
  { type: 'web_search_call', id: 'ws_1', status, action: { type: 'search', query } },
];

/** Gemini's parts for code that it has run. */
export const geminiCode = (output: string) => [
  { executableCode: { language: 'PYTHON', code: 'print(order)' } },
  { codeExecutionResult: { outcome: 'OUTCOME_OK', output } },
];
