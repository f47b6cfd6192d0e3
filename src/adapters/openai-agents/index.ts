export { toAgentsTools } from './own-tools.js';
export { type RecordOptions, withRecord } from './with-record.js';
