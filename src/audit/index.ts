export { type AuditInput, type AuditOptions, audit } from './audit.js';
export type { Finding } from './judge-record.js';
