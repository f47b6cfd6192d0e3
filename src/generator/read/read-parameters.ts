import * as ast from 'typescript/ast';
import { ElementFlags, type Signature, type Type, TypeFlags } from 'typescript/sync';
import { type Argument, core, type Field, mapCore, optional, type TypeModel } from '../model.js';
import { error, type Problem, placeOf } from '../problem.js';
import { bare, readInitialiser } from './initialiser.js';
import { documented } from './limits.js';
import { hasProperty, typesOf } from './lookups.js';
import type { TypeReader } from './read-type.js';
import { annotationOf } from './written-type.js';

/** A function's parameters as one object for the model, and how to pass that object back to the function. */
export interface ParameterList {
  readonly object: TypeModel & { readonly kind: 'object' };
  readonly arguments: readonly Argument[];
  /** The names of the parameters that are passed in for the model. */
  readonly injected: readonly string[];
}

interface Parameter {
  readonly node: ast.ParameterDeclaration;
  /** Where its type is written, if that is elsewhere. */
  readonly declared?: ast.ParameterDeclaration;
  readonly type: Type;
  readonly isOptional: boolean;
}

/** Reads the parameters of `signature`, which is that of the function, constant or method `declaration`. */
export function readParameters(
  reader: TypeReader,
  signature: Signature,
  declaration: ast.Node,
  problems: Problem[],
): ParameterList {
  const parameters = parametersOf(reader, signature, declaration, problems);
  const injections = parameters.map(({ type }) => injectionOf(type));
  const isLone = injections.filter((injection) => !injection).length === 1;
  const fields: Field[] = [];
  const passed: Argument[] = [];
  const injected: string[] = [];
  let flattened: ParameterList['object'] | undefined;

  for (const [index, { node, declared = node, type, isOptional }] of parameters.entries()) {
    const injection = injections[index];
    if (injection) {
      passed.push({ kind: injection });
      injected.push(node.name.getText());
      continue;
    }
    const place = placeOf(node);
    const read = [...new Set([declared, node])].reduce(documented, reader.readInput(type, annotationOf(declared)));
    if (ast.isIdentifier(node.name)) {
      const initialiser = readInitialiser(reader.checker, node.initializer);
      const model = isOptional || initialiser || node.dotDotDotToken ? optional(read, initialiser) : read;
      fields.push({ name: node.name.text, type: model, place });
      passed.push({ kind: node.dotDotDotToken ? 'rest' : 'field', name: node.name.text });
    } else if (isLone && ast.isObjectBindingPattern(node.name)) {
      const object = withDefaults(reader, opened(core(read)), node.name);
      if (object.kind === 'object') flattened = { ...object, description: undefined };
      else if (object.kind === 'unsupported') problems.push(error(place, `This parameter ${object.reason}`));
      else
        problems.push(
          error(place, 'A destructured parameter must be an object with known properties. Name the parameter instead.'),
        );
      passed.push({ kind: 'flattened' });
    } else {
      const fix = 'Give it a name, or make it an object that is the only parameter.';
      problems.push(error(place, `A destructured parameter has no name for the model to send it under. ${fix}`));
    }
  }
  return { object: flattened ?? { kind: 'object', fields }, arguments: passed, injected };
}

/** The function that a declaration is, or is initialised with. */
export function functionOf(declaration: ast.Node): ast.SignatureDeclaration | undefined {
  const { initializer } = declaration as ast.VariableDeclaration;
  const node = initializer ? bare(initializer) : declaration;
  return ast.isSignatureDeclaration(node) ? node : undefined;
}

function parametersOf(
  reader: TypeReader,
  signature: Signature,
  declaration: ast.Node,
  problems: Problem[],
): Parameter[] {
  const symbols = signature.getParameters();
  const types = typesOf(reader.checker, symbols);
  // In `const f: Handler = (a = 1) => …` the types are Handler's, but the names and defaults are the function's.
  const own = [...(functionOf(declaration)?.parameters ?? [])].filter(({ name }) => name.getText() !== 'this');
  return symbols.flatMap((symbol, index): Parameter[] => {
    const declared = symbol.valueDeclaration?.resolve();
    const type = types[index] as Type;
    if (!declared || !ast.isParameterDeclaration(declared)) {
      problems.push(
        error(
          placeOf(declaration),
          `\`${symbol.name}\` is a parameter with no declaration to read. Mark a plain function that calls this one.`,
        ),
      );
      return [];
    }
    if (!declared.dotDotDotToken || !type.isTupleType()) {
      const node = own[index] && !own[index].dotDotDotToken === !declared.dotDotDotToken ? own[index] : declared;
      return [{ node, declared, type, isOptional: declared.questionToken !== undefined }];
    }
    // A wrapper of the type `(...args: A) => R` keeps the parameters of the function that it wraps.
    const { labeledElementDeclarations, elementFlags, fixedLength } = type.getTarget();
    const nodes = elementFlags.map((_, position) => labeledElementDeclarations?.[position]?.resolve());
    const named = nodes.filter((node) => node !== undefined).filter(ast.isParameterDeclaration);
    if (named.length < nodes.length || fixedLength < nodes.length) {
      problems.push(
        error(
          placeOf(declaration),
          'This rest parameter is a tuple, whose items have no names for the model. List the parameters one by one.',
        ),
      );
      return [];
    }
    const elements = reader.checker.getTypeArguments(type);
    return named.map((node, position) => {
      const isOptional = elementFlags[position] === ElementFlags.Optional;
      return { node, type: elements[position] as Type, isOptional };
    });
  });
}

function injectionOf(declared: Type): 'signal' | 'context' | undefined {
  const members = declared.isUnionType() ? declared.getTypes() : [declared];
  const [type, ...others] = members.filter(({ flags }) => !(flags & TypeFlags.Nullable));
  if (!type || others.length > 0 || !type.isObjectType()) return undefined;
  if (type.getSymbol()?.name === 'AbortSignal' && hasProperty(type, 'aborted')) return 'signal';
  return hasProperty(type, '__onrecordToolContext') ? 'context' : undefined;
}

/** The first level of a recursive type; any other type as it is. */
export function opened(type: TypeModel): TypeModel {
  const body = type.kind === 'recursive' && type.definition.body;
  if (!body) return type;
  const omissions = [...(type.omissions ?? []), ...(body.omissions ?? [])];
  return { ...body, description: type.description, problems: type.problems, omissions };
}

/** An object with the defaults of the pattern that destructures it. */
function withDefaults(reader: TypeReader, type: TypeModel, pattern: ast.ObjectBindingPattern): TypeModel {
  if (type.kind !== 'object') return type;
  const fields = type.fields.map((field) => {
    const element = [...pattern.elements].find(({ propertyName, name, dotDotDotToken }) => {
      return !dotDotDotToken && (propertyName ?? name)?.getText().replace(/^["']|["']$/g, '') === field.name;
    });
    if (!element) return field;
    const { name, initializer } = element;
    const inner =
      name && ast.isObjectBindingPattern(name)
        ? mapCore(field.type, (object) => withDefaults(reader, object, name))
        : field.type;
    // A default for a property that the type requires is never used.
    const initialiser = inner.kind === 'optional' ? readInitialiser(reader.checker, initializer) : undefined;
    return { ...field, type: documented(initialiser ? optional(inner, initialiser) : inner, element) };
  });
  return { ...type, fields };
}
