// A loop with no features, no validation and no record: what the model, its stream and the tool cost by themselves.
import { providerModel } from './provider-model.mjs';
import { INSTRUCTIONS, PROMPT } from './workload.mjs';

async function readReply({ stream }, onText) {
  const reader = stream.getReader();
  const reply = { content: [{ type: 'text', text: '' }], usage: undefined };
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const part = next.value;
    if (part.type === 'text-delta') {
      reply.content[0].text += part.delta;
      onText(part.delta);
    } else if (part.type === 'tool-call') reply.content.push(part);
    else if (part.type === 'finish') reply.usage = part.usage;
  }
  return reply;
}

export const createTools = (execute) => execute;

export function createAgent({ steps, tools: execute }) {
  const model = providerModel(steps);
  async function loop(onText) {
    const prompt = [
      { role: 'system', content: INSTRUCTIONS },
      { role: 'user', content: PROMPT },
    ];
    for (let tokens = 0; ; ) {
      const { content, usage } = await (onText
        ? readReply(await model.doStream({ prompt }), onText)
        : model.doGenerate({ prompt }));
      tokens += usage.inputTokens.total + usage.outputTokens.total;
      const last = content.at(-1);
      if (last.type === 'text') return { text: last.text, tokens };
      const result = JSON.stringify(execute(JSON.parse(last.input)));
      prompt.push({ role: 'assistant', content }, { role: 'tool', content: result });
    }
  }
  return { run: () => loop(), stream: loop, outcome: (result) => result };
}
