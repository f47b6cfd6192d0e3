import pg from 'pg';
import { chatIn } from './chat.js';
import type { Setting } from './clerk.js';

export async function work({ id, postgresUrl }: Setting) {
  const pool = new pg.Pool({ connectionString: postgresUrl });
  try {
    return await chatIn({ pool }, id);
  } finally {
    await pool.end();
  }
}
