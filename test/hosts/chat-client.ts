import { DefaultChatTransport, isToolUIPart, readUIMessageStream, type UIMessage, validateUIMessages } from 'ai';

/** What `useChat` does, with the AI SDK's own transport and stream reader. Only JSON passes to and from the route. */
export class ChatClient {
  messages: UIMessage[] = [];
  readonly errors: unknown[] = [];
  readonly #transport: DefaultChatTransport<UIMessage>;

  constructor(route: (request: Request) => Promise<Response>, headers: Record<string, string> = {}) {
    this.#transport = new DefaultChatTransport({
      api: 'http://127.0.0.1/api/chat',
      headers,
      fetch: (url, init) => route(new Request(url, init)),
    });
  }

  /** The parts of the last message, apart from the marks between its steps. */
  get parts() {
    return this.messages.at(-1)?.parts.filter((part) => part.type !== 'step-start') ?? [];
  }

  say(text: string): Promise<void> {
    this.messages.push({ id: crypto.randomUUID(), role: 'user', parts: [{ type: 'text', text }] });
    return this.send();
  }

  /** Decides on every call that waits, as `addToolApprovalResponse` does. */
  decide(approved: boolean): void {
    for (const part of this.parts.filter(isToolUIPart)) {
      if (part.state !== 'approval-requested') continue;
      Object.assign(part, { state: 'approval-responded', approval: { ...part.approval, approved } });
    }
  }

  async send(): Promise<void> {
    const request = {
      chatId: 'chat',
      trigger: 'submit-message',
      messageId: undefined,
      abortSignal: undefined,
    } as const;
    const stream = await this.#transport.sendMessages({ ...request, messages: this.messages });
    let message = this.messages.at(-1)?.role === 'assistant' ? this.messages.pop() : undefined;
    for await (message of readUIMessageStream({ message, stream, onError: (error) => this.errors.push(error) }));
    if (message) this.messages.push(message);
    if (this.errors.length === 0) await validateUIMessages({ messages: this.messages });
  }
}
