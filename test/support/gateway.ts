import { createGateway } from '@ai-sdk/gateway';
import { APICallError, type LanguageModelV4 } from '@ai-sdk/provider';

/**
 * A model of the real gateway package. Its protocol is the AI SDK's model interface as JSON, so the service's side is
 * played by another real package, `upstream`, whose results are relayed without the response that they were read from.
 */
export function gatewayTo(upstream: LanguageModelV4, modelId: string): LanguageModelV4 {
  async function relay(_url: unknown, init?: RequestInit): Promise<Response> {
    const options = { ...JSON.parse(String(init?.body)), abortSignal: init?.signal };
    try {
      if (new Headers(init?.headers).get('ai-language-model-streaming') !== 'true') {
        const { request: _request, response: _response, ...result } = await upstream.doGenerate(options);
        return Response.json(result);
      }
      const events = new TransformStream<unknown, Uint8Array>({
        transform: (part, controller) => controller.enqueue(Buffer.from(`data: ${JSON.stringify(part)}\n\n`)),
      });
      return new Response((await upstream.doStream(options)).stream.pipeThrough(events));
    } catch (error) {
      if (!APICallError.isInstance(error)) throw error;
      const status = Math.max(error.statusCode ?? 500, 400);
      const type = status === 429 ? 'rate_limit_exceeded' : 'internal_server_error';
      return Response.json({ error: { type, message: error.message } }, { status, headers: error.responseHeaders });
    }
  }
  return createGateway({ baseURL: 'http://127.0.0.1/gateway', apiKey: 'test', fetch: relay })(modelId);
}
