import type { ModuleModel, ToolModel } from '../model.js';
import { header } from '../project/output-file.js';
import { access, capitalised, entry, indent, list, Names, propertyName, quote, typeOfExport } from '../source-text.js';
import { ShapePrinter } from './print-shape.js';
import { type PrintedTool, printTool } from './print-tool.js';

/** An export of the generated file. Its local name differs where the exported one can't be declared. */
interface Binding {
  readonly local: string;
  readonly exported: string | undefined;
}

/** The text of the generated file for a module, which it imports as `specifier`. */
export function printModule({ tools, classes, outputs }: ModuleModel, specifier: string, mayNameTypes = true): string {
  const names = new Names();
  const exportedNames = new Set<string>();
  /** The first to want a name has it. A tool that comes second, such as one called `tools`, is still in the record. */
  function bind(wanted: string): Binding {
    const exported = exportedNames.has(wanted) ? undefined : wanted;
    exportedNames.add(wanted);
    return { local: names.claim(wanted), exported };
  }
  const groupNames = [...new Set(tools.flatMap((tool) => tool.groups))];
  const record = tools.length > 0 ? bind('tools') : undefined;
  const groups = groupNames.length > 0 ? bind('groups') : undefined;
  const binders = classes.map((owner) => ({ owner, ...bind(`bind${capitalised(owner.name)}`) }));
  const shapeExports = outputs.map((output) => ({ output, ...bind(output.name) }));
  const toolExports = tools.map((tool) => ({ tool, ...bind(tool.exportName) }));

  const claim = (name: string): string => names.claim(name);
  const imports = {
    defineTool: claim('defineTool'),
    shape: claim('shape'),
    Shape: claim('Shape'),
    Tool: claim('Tool'),
  };
  const source = claim('source');
  const allTools = [...tools, ...classes.flatMap((owner) => owner.tools)];
  const roots = allTools.flatMap(({ parameters, returns }) => (returns ? [parameters, returns] : [parameters]));
  const shapes = new ShapePrinter(imports, names, [...roots, ...outputs.map(({ type }) => type)], mayNameTypes);
  const print = (tool: ToolModel, callee: string, calleeType: string, prefix: string): PrintedTool =>
    printTool(tool, { names, shapes, imports, callee, calleeType, prefix });

  const blocks: string[] = [];
  for (const { output, ...binding } of shapeExports) {
    const type = `${imports.Shape}<${source}.${output.exportedAs}>`;
    blocks.push(declare(binding, 'const', `: ${type} = ${shapes.print(output.type)};`));
  }
  for (const { tool, ...binding } of toolExports) {
    const printed = print(tool, access(source, ...tool.path), typeOfExport(source, tool.path), tool.exportName);
    blocks.push(printed.aliases, declare(binding, 'const', `: ${printed.type} =\n${indent(printed.expression)};`));
  }
  for (const { owner, ...binding } of binders) {
    const instanceType = `${source}.${owner.exportedAs}`;
    const methods = owner.tools.map((tool) => {
      const calleeType = `${instanceType}[${quote(tool.exportName)}]`;
      const prefix = owner.name + capitalised(tool.exportName);
      return { name: tool.name, ...print(tool, access('instance', ...tool.path), calleeType, prefix) };
    });
    const type = list(
      '{}',
      methods.map(({ name, type }) => `${propertyName(name)}: ${type}`),
      true,
      ';',
    );
    const body = `return ${list(
      '{}',
      methods.map(({ name, expression }) => entry(name, expression)),
      true,
    )};`;
    blocks.push(...methods.map(({ aliases }) => aliases));
    blocks.push(declare(binding, 'function', `(instance: ${instanceType}): ${type} {\n${indent(body)}\n}`));
  }
  if (record) blocks.push(declare(record, 'const', annotated(recordOf(toolExports))));
  if (groups) {
    const members = groupNames.map((name) => ({
      name,
      ...recordOf(toolExports.filter(({ tool }) => tool.groups.includes(name))),
    }));
    blocks.push(declare(groups, 'const', annotated(objectOf(members))));
  }

  const declarations = shapes.declarations();
  const needed: (keyof typeof imports)[] = ['shape'];
  if (allTools.length > 0) needed.unshift('defineTool');
  if (shapes.usesShapeType || outputs.length > 0) needed.push('Shape');
  if (allTools.length > 0) needed.push('Tool');
  const specifiers = needed.map((name) => {
    return `${/^[A-Z]/.test(name) ? 'type ' : ''}${name}${imports[name] === name ? '' : ` as ${imports[name]}`}`;
  });
  const top = [
    header,
    `import { ${specifiers.join(', ')} } from 'onrecord/runtime';`,
    ...shapes.imports(),
    `import ${tools.length > 0 ? '' : 'type '}* as ${source} from ${quote(specifier)};`,
  ];
  return `${[top.join('\n'), ...declarations, ...blocks].join('\n\n')}\n`;
}

/** An expression and its type. Exports are annotated so that a declaration file needs no inference. */
interface Typed {
  readonly type: string;
  readonly value: string;
}

function recordOf(exports: readonly { tool: ToolModel; local: string }[]): Typed {
  return objectOf(exports.map(({ tool, local }) => ({ name: tool.name, type: `typeof ${local}`, value: local })));
}

function objectOf(members: readonly (Typed & { name: string })[]): Typed {
  return {
    type: list(
      '{}',
      members.map(({ name, type }) => `${propertyName(name)}: ${type}`),
      false,
      ';',
    ),
    value: list(
      '{}',
      members.map(({ name, value }) => entry(name, value)),
    ),
  };
}

function annotated({ type, value }: Typed): string {
  return `: ${type} = ${value};`;
}

function declare({ local, exported }: Binding, keyword: string, rest: string): string {
  const code = `${keyword} ${local}${rest}`;
  if (local === exported) return `export ${code}`;
  // An export under a string is newer than many targets, and `default` would claim more than was asked for.
  const canExport = exported !== undefined && exported !== 'default' && propertyName(exported) === exported;
  return canExport ? `${code}\nexport { ${local} as ${exported} };` : code;
}
