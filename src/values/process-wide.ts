/** Returns one shared value for the whole process, even if two copies of this package are installed. */
export function processWide<T>(name: string, create: () => T): T {
  const holder = globalThis as Record<symbol, T | undefined>;
  const key = Symbol.for(`onrecord.v1.${name}`);
  holder[key] ??= create();
  return holder[key];
}
