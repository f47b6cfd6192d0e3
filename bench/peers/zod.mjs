// The one copy of Zod that every subject's tool is written with.
export { z } from 'zod';
