export { type AuditInput, type AuditOptions, audit } from './audit.js';
export type { Finding } from './findings.js';
