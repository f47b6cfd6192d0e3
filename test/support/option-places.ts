import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SignatureKind, SymbolFlags, TypeFlags } from 'typescript/sync';

const root = join(import.meta.dirname, '../..');
const isOurs = (symbol) =>
  symbol.declarations.some(({ path }) => /\/src\//.test(path) && !path.includes('/node_modules/'));

/**
 * Asks the compiler where a user can hand us an object whose keys we declare: a parameter of anything that an entry
 * point exports or returns, an object inside one, or what a callback returns. Gives each place with its keys.
 * @param isExempt Given a type's name and its place, says that it is no options object. The walk does not go into it.
 */
export function optionPlaces(isExempt) {
  const { exports } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
  const entries = Object.entries(exports).filter(([, file]) => file.endsWith('.js'));
  const sourceOf = (file) => join(root, file.replace('dist', 'src').replace(/js$/, 'ts'));
  const api = new API({ cwd: root });
  try {
    const compilerOptions = api.parseConfigFile(join(root, 'tsconfig.json')).options;
    const rootFiles = entries.map(([, file]) => sourceOf(file));
    const snapshot = api.createSnapshot({ createPrograms: [{ rootFiles, compilerOptions }] });
    const [program] = snapshot.operation.createdPrograms;
    const { checker } = program.getProject();
    const places = new Map();
    const seen = new Set();

    const nameOf = (type) => (type.getAliasSymbol() ?? type.getSymbol())?.name.replace(/^__.*/, '');
    const membersOf = (type) =>
      checker.getPropertiesOfType(type).filter((key) => isOurs(key) && !/^(__[#@]|[#~])/.test(key.name));
    const signaturesOf = (type) =>
      [SignatureKind.Call, SignatureKind.Construct].flatMap((kind) => checker.getSignaturesOfType(type, kind));

    /** The object types that a value may be or hold, through unions, promises, lists and records. */
    function objectsIn(type, skip = () => false, around = []) {
      const inside = (part) => objectsIn(part, skip, [...around, type]);
      if (skip(nameOf(type)) || around.includes(type)) return [];
      if (type.flags & TypeFlags.Union) return type.getTypes().flatMap(inside);
      if (type.flags & TypeFlags.Instantiable) {
        const constraint = checker.getBaseConstraintOfType(type);
        return constraint ? inside(constraint) : [];
      }
      if (!(type.flags & (TypeFlags.Object | TypeFlags.Intersection))) return [];
      if (checker.isArrayType(type) || checker.isTupleType(type) || /^Promise/.test(nameOf(type)))
        return checker.getTypeArguments(type).flatMap(inside);
      return [type, ...checker.getIndexInfosOfType(type).flatMap(({ valueType }) => inside(valueType))];
    }

    /** A value that the user gives us. */
    function given(type, place) {
      for (const object of objectsIn(type, (name) => isExempt(name ?? '', place))) {
        for (const signature of signaturesOf(object)) {
          for (const parameter of signature.getParameters()) received(checker.getTypeOfSymbol(parameter), place);
          given(signature.getReturnType(), `${place}()`);
        }
        const members = membersOf(object);
        if (members.length === 0) continue;
        if (place.split('.').length > 7) throw new Error(`${place} holds itself. Is it data?`);
        places.set(place, [...new Set([...(places.get(place) ?? []), ...members.map(({ name }) => name)])]);
        for (const member of members) given(checker.getTypeOfSymbol(member), `${place}.${member.name}`);
      }
    }

    /** A value that we give the user. */
    function received(type, path, named = true) {
      for (const object of objectsIn(type)) {
        for (const signature of signaturesOf(object).filter(
          ({ declaration }) => declaration && isOurs({ declarations: [declaration] }),
        )) {
          for (const parameter of signature.getParameters())
            given(checker.getTypeOfSymbol(parameter), `${path}(${parameter.name.replace(/^__\d+/, 'options')})`);
          received(signature.getReturnType(), `${path}()`);
        }
        const owner = (named && nameOf(object)) || path;
        if (seen.has(owner)) continue;
        seen.add(owner);
        for (const member of membersOf(object)) received(checker.getTypeOfSymbol(member), `${owner}.${member.name}`);
      }
    }

    for (const [entry, file] of entries) {
      for (const exported of checker.getExportsOfModule(checker.getSymbolOfSourceFile(sourceOf(file)))) {
        const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
        if (!(symbol.flags & SymbolFlags.Value) || !isOurs(symbol) || seen.has(symbol)) continue;
        seen.add(symbol);
        received(checker.getTypeOfSymbol(symbol), `${entry}/${exported.name}`.slice(2), false);
      }
    }
    return places;
  } finally {
    api.close();
  }
}
