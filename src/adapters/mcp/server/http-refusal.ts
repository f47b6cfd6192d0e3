import { errorText } from '../wire/json-rpc.js';

/** The response to a request that is turned away before any of it runs. */
export function refusal(status: number, code: number, message: string, id?: unknown, data?: unknown): Response {
  const headers = { 'content-type': 'application/json', ...(status === 401 && { 'www-authenticate': 'Bearer' }) };
  const idText = typeof id === 'string' || typeof id === 'number' ? JSON.stringify(id) : 'null';
  return new Response(errorText(idText, code, message, data), { status, headers });
}
