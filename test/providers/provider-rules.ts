/** What each provider refuses, written apart from the dialects so that it can judge them. Each rule lists what it finds. */
import type { Body } from '../support/wire/wire-format.js';

/** Every schema in a schema, itself included. */
export function nodesOf(schema: Body): Body[] {
  if (typeof schema !== 'object') return [schema];
  const children = [
    ...['properties', '$defs', 'patternProperties'].flatMap((keyword) => Object.values(schema[keyword] ?? {})),
    ...['items', 'prefixItems', 'anyOf', 'oneOf', 'allOf', 'not', 'propertyNames'].flatMap(
      (keyword) => schema[keyword] ?? [],
    ),
    ...(typeof schema.additionalProperties === 'object' ? [schema.additionalProperties] : []),
  ];
  return [schema, ...children.flatMap(nodesOf)];
}

/** The names of the checks that hold. */
export const failed = (checks: Record<string, unknown>): string[] =>
  Object.keys(checks).filter((fault) => checks[fault]);
const beyond = (node: Body, allowed: string): string[] =>
  Object.keys(node).filter((keyword) => !allowed.split(' ').includes(keyword));

function anyProvider(schema: Body): string[] {
  return failed({
    'root is not an object': schema.type !== 'object' || !schema.properties,
    'root is combined': ['anyOf', 'oneOf', 'allOf', 'enum', 'not', '$ref'].some((keyword) => keyword in schema),
    'reference dangles': nodesOf(schema).some(
      (node) => node.$ref && !(node.$ref.replace('#/$defs/', '') in (schema.$defs ?? {})),
    ),
    'items is a list': nodesOf(schema).some((node) => Array.isArray(node.items)),
  });
}

function strictly(node: Body, keywords: string): string[] {
  return [
    ...beyond(node, `type description enum properties required additionalProperties items anyOf format ${keywords}`),
    ...failed({
      'no type': !node.type && !node.anyOf && !node.$ref,
      'open object': node.type === 'object' && node.additionalProperties !== false,
    }),
  ];
}

const openai = (node: Body): string[] =>
  failed({
    'array without items': [node.type].flat().includes('array') && typeof node.items !== 'object',
    propertyNames: node.propertyNames !== undefined,
  });

const openaiStrict = (node: Body): string[] => [
  ...strictly(
    node,
    '$ref $defs pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems',
  ),
  ...failed({
    'optional property': Object.keys(node.properties ?? {}).some((key) => !node.required.includes(key)),
    'keyword beside a reference': node.$ref && Object.keys(node).length > 1,
    format: node.format && !/^(date-time|time|date|duration|email|hostname|ipv4|ipv6|uuid)$/.test(node.format),
  }),
];

const anthropicStrict = (node: Body): string[] => [
  ...strictly(node, 'minItems'),
  ...failed({ minItems: node.minItems > 1 }),
];

const gemini = (node: Body): string[] => [
  ...beyond(node, node.anyOf ? 'anyOf' : 'type description enum format properties required items'),
  ...failed({
    'no single type': !node.anyOf && typeof node.type !== 'string',
    'enum of other than strings': node.enum?.some((member: unknown) => typeof member !== 'string' || member === ''),
    format: node.format && node.format !== 'date-time',
    'array without items': node.type === 'array' && !node.items,
    'required but not declared': node.required?.some((key: string) => !Object.hasOwn(node.properties, key)),
  }),
];

/** Why the provider would refuse a tool. Empty if it would not. */
export function refusals(
  family: 'openai' | 'anthropic' | 'gemini',
  tool: { name: string; schema: Body; strict?: boolean },
): string[] {
  const { name, schema, strict } = tool;
  const rules = {
    openai: strict ? [openai, openaiStrict] : [openai],
    anthropic: strict ? [anthropicStrict] : [],
    gemini: [gemini],
  }[family];
  return [
    ...failed({
      name: !/^[\w-]{1,64}$/.test(name) || (family === 'gemini' && !/^[a-z_]/i.test(name)),
      'parameter name':
        family === 'anthropic' && Object.keys(schema.properties).some((key) => !/^[\w.-]{1,64}$/.test(key)),
    }),
    ...anyProvider(schema),
    ...nodesOf(schema).flatMap((node) => rules.flatMap((rule) => rule(node))),
  ];
}
