import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { LanguageModel } from 'onrecord';
import { scriptedModel } from 'onrecord/testing';

scriptedModel([]) satisfies LanguageModel;
scriptedModel([]) satisfies LanguageModelV4;
