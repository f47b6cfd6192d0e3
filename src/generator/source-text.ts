import type { Literal } from './model.js';

const identifier = /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u;

const reserved = `arguments await break case catch class const continue debugger default delete do else enum eval export
  exports extends false finally for function if implements import in instanceof interface let new null package private
  protected public require return static super switch this throw true try typeof undefined var void while with yield
  Object __esModule`.split(/\s+/);

const escapes: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t', '\\': '\\\\', "'": "\\'" };

/** A string literal on one line. Invisible characters are escaped, so that a review sees all that the model will. */
export function quote(text: string): string {
  const escaped = text.replace(/['\\\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu, (character) => {
    return escapes[character] ?? `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
  return `'${escaped}'`;
}

/** A name as the key of a type's property, or of an export. */
export function propertyName(name: string): string {
  return identifier.test(name) ? name : quote(name);
}

/** An entry of an object literal. A plain `__proto__` key would set the prototype. */
export function entry(name: string, value: string): string {
  if (name === '__proto__') return `[${quote(name)}]: ${value}`;
  return name === value && identifier.test(name) ? name : `${propertyName(name)}: ${value}`;
}

/** An expression that reads properties from another. */
export function access(base: string, ...path: readonly string[]): string {
  return base + path.map((name) => (identifier.test(name) ? `.${name}` : `[${quote(name)}]`)).join('');
}

/** The type of an export of a namespace, or of a property of one. */
export function typeOfExport(namespace: string, path: readonly string[]): string {
  if (path.every((name) => identifier.test(name))) return `typeof ${access(namespace, ...path)}`;
  return `(typeof ${namespace})${path.map((name) => `[${quote(name)}]`).join('')}`;
}

/** Items between brackets: on one line if they are short, unless `spread` asks for a line each. */
export function list(brackets: '{}' | '[]', items: readonly string[], spread = false, separator = ','): string {
  if (items.length === 0) return brackets;
  const [open, close] = brackets;
  const line = items.join(`${separator} `);
  if (!spread && !line.includes('\n') && (line.length <= 80 || items.length === 1)) {
    return brackets === '{}' ? `{ ${line} }` : `[${line}]`;
  }
  return `${open}\n${items.map((item) => indent(item + separator)).join('\n')}\n${close}`;
}

/** Code one level further in. */
export function indent(code: string): string {
  return code.replace(/^(?=.)/gm, '  ');
}

/** A JSON value as an expression. */
export function literal(value: Literal): string {
  if (typeof value === 'string') return quote(value);
  if (typeof value !== 'object' || value === null) return String(value);
  if (Array.isArray(value)) return list('[]', value.map(literal));
  return list(
    '{}',
    Object.entries(value).map(([key, item]) => entry(key, literal(item))),
  );
}

/** Text with its first letter in upper case. */
export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Hands out the identifiers of one scope. */
export class Names {
  readonly #taken: Set<string>;

  constructor(taken: readonly string[] = reserved) {
    this.#taken = new Set(taken);
  }

  /** The wanted name if it is a free identifier, else one like it. */
  claim(wanted: string): string {
    const cleaned = wanted.replace(/[^\p{ID_Continue}$]/gu, '_');
    const base = identifier.test(cleaned) ? cleaned : `_${cleaned}`;
    let name = base;
    for (let count = 2; this.#taken.has(name); count++) name = `${base}${count}`;
    this.#taken.add(name);
    return name;
  }
}
