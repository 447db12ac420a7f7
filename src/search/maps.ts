export function remembering<T>(work: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>()
  return (key) => {
    const earlier = known.get(key)
    if (earlier !== undefined) return earlier
    const value = work(key)
    known.set(key, value)
    return value
  }
}

export function append<T>(groups: Map<string, T[]>, key: string, item: T): void {
  const group = groups.get(key)
  if (group) group.push(item)
  else groups.set(key, [item])
}
