import type { Argument, ToolModel } from '../model.js';
import { access, capitalised, entry, list, literal, type Names, propertyName, quote } from '../source-text.js';
import type { ShapePrinter } from './print-shape.js';

/** What printing a tool needs from the file around it. */
export interface ToolSetting {
  readonly names: Names;
  readonly shapes: ShapePrinter;
  readonly imports: { readonly defineTool: string; readonly Tool: string };
  /** The expression for the function, and its type. */
  readonly callee: string;
  readonly calleeType: string;
  /** What the names of the tool's types start with. */
  readonly prefix: string;
}

/** The code of one tool. */
export interface PrintedTool {
  /** The type aliases that the other two use. */
  readonly aliases: string;
  readonly type: string;
  readonly expression: string;
}

/**
 * Prints a tool. Its types are all derived from the function's, so the compiler checks the shape against the signature,
 * and a declaration file never has to name a type that the source keeps private.
 */
export function printTool(tool: ToolModel, setting: ToolSetting): PrintedTool {
  const { names, shapes, imports, callee, calleeType } = setting;
  const parameter = (index: number): string => `Parameters<${calleeType}>[${index}]`;
  const args = names.claim(`${capitalised(setting.prefix)}Args`);
  const result = names.claim(`${capitalised(setting.prefix)}Result`);
  const contexts = tool.arguments.flatMap(({ kind }, index) =>
    kind === 'context' ? [`NonNullable<${parameter(index)}>['context']`] : [],
  );
  const context = contexts.length > 0 ? `, ${contexts.join(' & ')}` : '';

  const usesCall = tool.arguments.some(({ kind }) => kind === 'signal' || kind === 'context');
  const usesArgs = tool.arguments.some(({ kind }) => kind !== 'signal' && kind !== 'context');
  const head = usesCall ? `${usesArgs ? 'args' : '_args'}, call` : usesArgs ? 'args' : '';
  const properties = [
    entry('name', quote(tool.name)),
    entry('description', quote(tool.description)),
    ...(tool.groups.length > 0 ? [entry('groups', literal(tool.groups))] : []),
    ...(tool.idempotent ? ['idempotent: true'] : []),
    ...(tool.readOnly ? ['readOnly: true'] : []),
    entry('parameters', shapes.print(tool.parameters)),
    ...(tool.returns ? [entry('returns', shapes.print(tool.returns))] : []),
    `source: ${callee}`,
    `execute: (${head}) => ${callee}(${tool.arguments.map(passed).join(', ')})`,
  ];
  return {
    aliases: `type ${args} = ${argumentsType(tool, parameter)};\ntype ${result} = ReturnType<${calleeType}>;`,
    type: `${imports.Tool}<${args}, Awaited<${result}>${context}>`,
    expression: `${imports.defineTool}<${args}, ${result}${context}>(${list('{}', properties, true)})`,
  };
}

function passed(argument: Argument): string {
  switch (argument.kind) {
    case 'field':
      return access('args', argument.name);
    case 'rest':
      return `...(${access('args', argument.name)} ?? [])`;
    case 'flattened':
      return 'args';
    case 'signal':
      return 'call.signal';
    case 'context':
      return 'call';
  }
}

function argumentsType(tool: ToolModel, parameter: (index: number) => string): string {
  const flattened = tool.arguments.findIndex(({ kind }) => kind === 'flattened');
  if (flattened >= 0) return `NonNullable<${parameter(flattened)}>`;
  const fields = tool.parameters.kind === 'object' ? tool.parameters.fields : [];
  const members = tool.arguments.flatMap((argument, index) => {
    if (!('name' in argument)) return [];
    const isOptional = fields.find(({ name }) => name === argument.name)?.type.kind === 'optional';
    const type = parameter(index) + (argument.kind === 'rest' ? '[]' : '');
    return [`${propertyName(argument.name)}${isOptional ? '?' : ''}: ${type}`];
  });
  return members.length > 0 ? list('{}', members, members.length > 1, ';') : 'Record<never, never>';
}
