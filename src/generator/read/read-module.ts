import * as ast from 'typescript/ast';
import type { Checker } from 'typescript/sync';
import { type Exported, type ModuleModel, required, type ToolModel } from '../model.js';
import { error, type Problem, placeOf, warning } from '../problem.js';
import { docOf, markerTags } from './doc-comment.js';
import { documented } from './limits.js';
import { type Marker, markersIn } from './markers.js';
import { isStatic, markedMethods } from './read-class.js';
import { inputProblems, type Marked, readTool } from './read-tool.js';
import { isPrivate, TypeReader } from './read-type.js';
import { annotationOf } from './written-type.js';

type Named = ast.Node & { readonly name?: ast.Node };

/** Reads the tools and outputs of a source file, adding all that is wrong with them to `problems`. */
export function readModule(checker: Checker, file: ast.SourceFile, problems: Problem[]): ModuleModel {
  const reader = new TypeReader(checker, file);
  const candidates = markersIn(file);
  const markers = candidates.filter(({ tag }) => markerTags.includes(tag.name));
  for (const { tag } of candidates.filter((candidate) => !markers.includes(candidate))) {
    problems.push(
      warning(tag.place, `@${tag.name} is not a tag that onrecord reads. A tool is marked @agentFunction.`),
    );
  }
  const used = new Set<ast.Node | undefined>();
  const read = (all: readonly Marked[]): ToolModel[] =>
    withDistinctNames(
      all.flatMap((marked) => readTool(reader, marked, problems) ?? []),
      problems,
    );

  const classes = [...file.statements].filter(ast.isClassDeclaration).flatMap((declaration) => {
    const exported = exportOf(declaration, declaration);
    const mayHaveTools =
      declaration.heritageClauses?.length || markers.some(({ host }) => host?.parent === declaration);
    const methods = exported && mayHaveTools ? markedMethods(checker, declaration) : [];
    for (const { host } of methods) used.add(host);
    if (!exported || methods.length === 0) return [];
    if (![...(declaration.typeParameters ?? [])].every(({ defaultType }) => defaultType)) {
      const fix = 'Export a subclass that gives the type arguments, and bind that.';
      problems.push(
        warning(placeOf(declaration), `\`${exported.name}\` is generic, so it has no bind function. ${fix}`),
      );
      return [];
    }
    return [{ ...exported, tools: read(methods) }];
  });

  const functions: Marked[] = [];
  const outputs: ModuleModel['outputs'][number][] = [];
  for (const marker of markers.filter(({ tag, host }) => tag.name === 'agentOutput' || !used.has(host))) {
    const found =
      marker.tag.name === 'agentOutput' ? readOutput(reader, marker, problems) : findFunction(checker, marker);
    if (typeof found === 'string') problems.push(error(marker.tag.place, `@${marker.tag.name} ${found}`));
    else if ('declaration' in found) functions.push(found);
    else outputs.push(found);
  }
  return { tools: read(functions), classes, outputs };
}

const detached =
  'is not attached to a declaration. Put it in a /** doc comment */ just before one, ahead of any decorator.';
const notExported = 'marks something that is not exported, so generated code could not reach it. Export it.';

/** The function that a marker documents, or the reason why generated code could not call it. */
function findFunction(checker: Checker, { host }: Marker): Marked | string {
  if (!host || ast.isIdentifier(host) || ast.isModifier(host)) return detached;
  const doc = docOf(host);
  const { parent } = host;
  if (ast.isClassDeclaration(parent) && (ast.isMethodDeclaration(host) || ast.isPropertyDeclaration(host))) {
    const owner = exportOf(parent, parent);
    if (isPrivate(host)) return 'marks a private or protected method. Make it public.';
    if (!owner) return 'marks a method of a class that is not exported. Export the class.';
    if (!isStatic(host) || ast.isComputedPropertyName(host.name))
      return 'marks a method with a computed name. Give the method a plain name.';
    const { text: name } = host.name;
    return { declaration: host, doc, type: checker.getTypeAtLocation(host), name, path: [owner.exportedAs, name] };
  }
  if (ast.isExportAssignment(host) && !host.isExportEquals) {
    return 'marks an `export default` expression. Put it on a function declaration or a constant.';
  }
  const declarations = ast.isVariableStatement(host) ? [...host.declarationList.declarations] : [host];
  const [declaration] = declarations;
  const isFunction = declaration && (ast.isFunctionDeclaration(declaration) || ast.isVariableDeclaration(declaration));
  if (!isFunction || !ast.isSourceFile(parent)) {
    return 'belongs on a function or constant at the top level of a file, or on a method of a class there.';
  }
  if (declarations.length > 1 || (declaration.name && !ast.isIdentifier(declaration.name))) {
    return 'marks a statement that declares several names. Give the function a statement of its own.';
  }
  const exported = exportOf(declaration, host);
  if (!exported) return notExported;
  const name = exported.name === 'default' ? undefined : exported.name;
  return { declaration, doc, type: checker.getTypeAtLocation(declaration), name, path: [exported.exportedAs] };
}

function readOutput(
  reader: TypeReader,
  { host }: Marker,
  problems: Problem[],
): ModuleModel['outputs'][number] | string {
  if (!host) return detached;
  if (!(ast.isInterfaceDeclaration(host) || ast.isTypeAliasDeclaration(host)) || !ast.isSourceFile(host.parent)) {
    return 'belongs on an interface or type alias at the top level of a file.';
  }
  if (host.typeParameters?.length) return 'marks a generic type. Mark an alias that gives its type arguments.';
  const exported = exportOf(host, host);
  if (!exported) return notExported;
  const { checker } = reader;
  const declared = checker.getDeclaredTypeOfSymbol(checker.getSymbolOfDeclaration(host));
  const type = documented(required(reader.readInput(declared, annotationOf(host))), host);
  problems.push(...inputProblems(type, exported.name, placeOf(host)));
  return { ...exported, type };
}

/** How a top-level declaration is exported, by its statement's modifiers or by a later `export`. */
function exportOf(declaration: Named, statement: ast.Node): Exported | undefined {
  const local = (declaration.name as ast.Identifier | undefined)?.text;
  const modifiers = (statement.getModifiers() ?? []).map(({ kind }) => kind);
  const asDefault = { name: local ?? 'default', exportedAs: 'default' };
  if (modifiers.includes(ast.SyntaxKind.DefaultKeyword)) return asDefault;
  if (local === undefined) return undefined;
  if (modifiers.includes(ast.SyntaxKind.ExportKeyword)) return { name: local, exportedAs: local };
  const isValue = ast.isFunctionDeclaration(declaration) || ast.isVariableDeclaration(declaration);
  for (const other of statement.getSourceFile().statements) {
    if (ast.isExportAssignment(other) && !other.isExportEquals && other.expression.getText() === local)
      return asDefault;
    if (!ast.isExportDeclaration(other) || other.moduleSpecifier || !other.exportClause) continue;
    for (const { name, propertyName, isTypeOnly } of (other.exportClause as ast.NamedExports).elements) {
      if ((propertyName ?? name).text !== local || (isValue && (isTypeOnly || other.isTypeOnly))) continue;
      return name.text === 'default' ? asDefault : { name: name.text, exportedAs: name.text };
    }
  }
  return undefined;
}

function withDistinctNames(tools: ToolModel[], problems: Problem[]): ToolModel[] {
  for (const tool of tools) {
    const first = tools.find(({ name }) => name === tool.name);
    if (first === tool) continue;
    const fix = 'Rename one of them by writing a name after its tag: @agentFunction other_name';
    problems.push(error(tool.place, `The tool on line ${first?.place.line} is also named \`${tool.name}\`. ${fix}`));
  }
  return tools;
}
