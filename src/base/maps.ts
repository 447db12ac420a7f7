interface MapLike<Key, Value> {
  get(key: Key): Value | undefined
  set(key: Key, value: Value): unknown
}

/** The value under a key, which is made and kept if there is none. */
export function getOrCreate<Key, Value>(
  map: MapLike<Key, Value>,
  key: Key,
  create: (key: Key) => NoInfer<Value>,
): Value {
  const known = map.get(key)
  if (known !== undefined) return known
  const value = create(key)
  map.set(key, value)
  return value
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) getOrCreate(groups, keyOf(item), () => []).push(item)
  return groups
}

export function memoize<Value>(work: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>()
  return (key) => getOrCreate(known, key, work)
}

/** Makes a function that gives each object a number of its own, so that a list of objects can be a map's key. */
export function identities(): (object: object) => number {
  const numbers = new WeakMap<object, number>()
  let count = 0
  return (object) => getOrCreate(numbers, object, () => count++)
}
