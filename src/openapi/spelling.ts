// How YAML scalars were written, where their value alone does not tell: `1.10` is the number 1.1.

const spellings = new WeakMap<object, Map<string | number, string>>()

export function noteSpelling(holder: object, key: string | number, text: string): void {
  spellings.set(holder, (spellings.get(holder) ?? new Map()).set(key, text))
}

export function spellingOf(holder: object, key: string | number): string | undefined {
  return spellings.get(holder)?.get(key)
}
