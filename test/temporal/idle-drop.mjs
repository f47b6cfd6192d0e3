// Uses a default pool, has the server end its idle connection, and uses it again.
import { openConversations } from 'onrecord/conversations';
import { postgresJournal } from 'onrecord/temporal';
import pg from 'pg';

const [kind, connectionString] = process.argv.slice(2);
const pool = new pg.Pool({ connectionString, application_name: kind });
const user = kind === 'journal' ? postgresJournal(pool) : openConversations({ pool });
await user.list('nobody');

const removed = new Promise((resolve) => pool.once('remove', resolve));
const admin = new pg.Client({ connectionString });
await admin.connect();
await admin.query('SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1', [kind]);
await Promise.all([removed, admin.end()]);

console.log(JSON.stringify(await user.list('nobody')));
await pool.end();
