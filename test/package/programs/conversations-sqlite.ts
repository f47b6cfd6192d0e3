import { chatIn } from './chat.js';
import type { Setting } from './clerk.js';

export const work = ({ id }: Setting) => chatIn({ path: `${id}.db` }, id);
