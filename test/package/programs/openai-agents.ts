import * as sdk from '@openai/agents';
import { toAgentsTools } from 'onrecord/openai-agents';
import { callsIn, type Setting, tools } from './clerk.js';
import { recordOf } from './openai-agents-run.js';

export const work = async (setting: Setting) => callsIn(await recordOf(sdk, toAgentsTools(tools), setting));
