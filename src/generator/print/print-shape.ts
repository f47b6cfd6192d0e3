import { basename } from 'node:path';
import { type Definition, type Field, innerTypes, type Maker, required, type TypeModel } from '../model.js';
import { access, capitalised, entry, list, literal, Names, propertyName, quote } from '../source-text.js';
import { isLarge } from './large-types.js';

/** The local names of the imports that shapes use. */
export interface ShapeImports {
  readonly shape: string;
  readonly Shape: string;
}

/** Prints the shapes of one generated file. What is recursive, or named and used twice, is declared once. */
export class ShapePrinter {
  readonly #imports: ShapeImports;
  readonly #names: Names;
  readonly #schemaNames = new Names([]);
  readonly #uses = new Map<object, number>();
  readonly #shared = new Map<readonly Field[], string>();
  readonly #sharedCode: string[] = [];
  readonly #definitions = new Map<Definition, { readonly local: string; readonly name: string }>();
  readonly #makerImports = new Map<string, { readonly local: string; readonly code: string }>();
  /** Only a large schema shows the names of types, so other files are spared them. */
  readonly #namesTypes: boolean;
  /** Whether the code so far names the `Shape` type. */
  usesShapeType = false;

  /** `roots` are all the types that will be printed. */
  constructor(imports: ShapeImports, names: Names, roots: readonly TypeModel[], mayNameTypes: boolean) {
    this.#imports = imports;
    this.#names = names;
    this.#namesTypes = mayNameTypes && roots.some(isLarge);
    for (const root of roots) this.#count(root);
  }

  /** The expression for a type. */
  print(type: TypeModel): string {
    const code = `${this.#imports.shape}.${this.#call(type)}`;
    return type.nominal ? this.#asserted(code) : code;
  }

  /** The declarations that the printed expressions need, in an order in which they can run. Call it last. */
  declarations(): string[] {
    const definitions: string[] = [];
    // Printing one definition can add the next; a Map's iterator visits those too.
    for (const [{ body }, { local }] of this.#definitions) {
      const code = body ? this.print({ ...body, nominal: true }) : '';
      definitions.push(`const ${local}: ${this.#imports.Shape}<never> = ${code};`);
    }
    return [...this.#sharedCode, ...definitions];
  }

  /** The import statements that the printed expressions need. Call it after `declarations`. */
  imports(): string[] {
    return [...this.#makerImports.values()].map(({ code }) => code);
  }

  #maker({ specifier, path: [exported = 'default', ...members], isClass }: Maker): string {
    const key = `${exported} ${specifier}`;
    let imported = this.#makerImports.get(key);
    if (!imported) {
      const isDefault = exported === 'default';
      const local = this.#names.claim(isDefault ? capitalised(basename(specifier).replace(/\..*/, '')) : exported);
      const clause = isDefault ? local : `{ ${local === exported ? local : `${propertyName(exported)} as ${local}`} }`;
      imported = { local, code: `import ${clause} from ${quote(specifier)};` };
      this.#makerImports.set(key, imported);
    }
    return `(digits) => ${isClass ? 'new ' : ''}${access(imported.local, ...members)}(digits)`;
  }

  #count(type: TypeModel): void {
    const identity = type.kind === 'object' ? type.fields : type.kind === 'recursive' ? type.definition : undefined;
    if (identity) {
      const uses = this.#uses.get(identity) ?? 0;
      this.#uses.set(identity, uses + 1);
      if (uses > 0) return;
    }
    if (type.kind === 'object') for (const field of type.fields) this.#count(field.type);
    for (const inner of innerTypes(type)) this.#count(inner);
  }

  /** `never` fits whatever the function declares, while the compiler still checks all that is around it. */
  #asserted(code: string): string {
    this.usesShapeType = true;
    return `${code} as ${this.#imports.Shape}<never>`;
  }

  #call(type: TypeModel): string {
    const description = [type.description, type.kind === 'enum' && type.legend].filter(Boolean).join('\n');
    const typeName = this.#namesTypes && 'name' in type && type.name;
    const call = (
      builder: string,
      operands: readonly string[],
      parts: Record<string, TypeModel | undefined> = {},
    ): string => {
      const options = [
        ...(typeName ? [entry('typeName', quote(typeName))] : []),
        ...(description ? [entry('description', quote(description))] : []),
        ...Object.entries(type.limits ?? {}).map(([keyword, value]) => entry(keyword, literal(value))),
        ...Object.entries(parts).flatMap(([name, part]) => (part ? [entry(name, this.print(part))] : [])),
      ];
      return `${builder}(${[...operands, ...(options.length > 0 ? [list('{}', options)] : [])].join(', ')})`;
    };
    const all = (types: readonly TypeModel[]): string =>
      list(
        '[]',
        types.map((inner) => this.print(inner)),
      );

    switch (type.kind) {
      case 'scalar':
        return type.maker ? call('decimalAs', [this.#maker(type.maker)]) : call(type.builder, []);
      case 'enum':
        return call('enum', [literal(type.values)]);
      case 'array':
        return call('array', [this.print(required(type.item))]);
      case 'tuple':
        return call('tuple', [all(type.items)], { rest: type.rest });
      case 'record':
        return call('record', [this.print(type.value)], { keys: type.keys });
      case 'object':
        return call('object', [this.#fields(type.fields, type.name)], { rest: type.rest });
      case 'union':
        return call('union', [all(type.members)]);
      case 'nullable':
        return call('nullable', [this.print(type.inner)]);
      case 'optional': {
        const { initialiser, inner } = type;
        const value = initialiser?.value;
        const option = value === undefined ? 'hasDefault: true' : entry('default', literal(value));
        return call('optional', [this.print(inner), ...(initialiser ? [list('{}', [option])] : [])]);
      }
      case 'recursive': {
        const { local, name } = this.#definition(type.definition);
        return call('lazy', [quote(name), `() => ${local}`]);
      }
      case 'unsupported':
        // Only an `any` inside a result gets this far.
        return call('unknown', []);
    }
  }

  #fields(fields: readonly Field[], typeName: string | undefined): string {
    const known = this.#shared.get(fields);
    if (known) return known;
    const entries = fields.map(({ name, type }) => entry(name, this.print(type)));
    const code = list('{}', entries, entries.length > 1 || entries.join().length > 60);
    if (fields.length === 0 || (this.#uses.get(fields) ?? 0) < 2 || (!typeName && !code.includes('\n'))) return code;
    const local = this.#names.claim(`${lowered(typeName ?? 'shared')}Fields`);
    this.#shared.set(fields, local);
    this.#sharedCode.push(`const ${local} = ${code};`);
    return local;
  }

  #definition(definition: Definition): { local: string; name: string } {
    const named = this.#definitions.get(definition) ?? {
      local: this.#names.claim(`${lowered(definition.name)}Shape`),
      name: this.#schemaNames.claim(definition.name),
    };
    this.#definitions.set(definition, named);
    return named;
  }
}

function lowered(name: string): string {
  return name.charAt(0).toLowerCase() + name.slice(1);
}
