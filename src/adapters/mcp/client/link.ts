import type { Transport } from '@modelcontextprotocol/client';

/** A transport to one server, with what is known about its state. */
export interface Link {
  readonly transport: Transport;
  /** Why the server can no longer be reached, in words that continue "The server …". */
  lost?: string;
  /** The end of what the server logged. It is for the developer, and may hold secrets. */
  log?: string;
  /** Whether a request's error says that the server turned it away, unread, because its session has ended. */
  endsSession?(error: unknown): boolean;
  /** Tells the server that the client is leaving, where closing the transport does not. */
  leave?(): Promise<void>;
}
