/** A short hash of letters and digits (64-bit FNV-1a), the same in every process. It is not cryptographic. */
export function digest(text: string, length: number): string {
  let hash = 0xcbf29ce484222325n;
  for (let index = 0; index < text.length; index++) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(text.charCodeAt(index))) * 0x100000001b3n);
  }
  return hash.toString(36).padStart(length, '0').slice(-length);
}
