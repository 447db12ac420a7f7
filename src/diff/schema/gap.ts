export interface Finding {
  before?: unknown
  after?: unknown
  /** The whole field came, or lost its schema. */
  field?: 'added' | 'unchecked'
}

/** Where and why one schema could not be proved to lie within another. */
export type Gap = Finding | { step: string; inner: Gap } | { several: Gap[] }

export type CollectGaps = <Item>(items: Iterable<Item>, check: (item: Item) => Gap | undefined) => Gap | undefined

export const firstGap: CollectGaps = (items, check) => {
  for (const item of items) {
    const gap = check(item)
    if (gap) return gap
  }
  return undefined
}

export const everyGap: CollectGaps = (items, check) => {
  const several: Gap[] = []
  for (const item of items) {
    const gap = check(item)
    if (gap) several.push(gap)
  }
  return several.length > 1 ? { several } : several[0]
}

/** The findings by place, nearest first. A shared definition's are given at one place only. */
export function locate(start: string, gap: Gap, most: number): Map<string, Finding> {
  const findings = new Map<string, Finding>()
  const places = new Map([[gap, start]])
  for (const [current, at] of places) {
    if ('several' in current) for (const one of current.several) places.set(one, at)
    else if ('step' in current) places.set(current.inner, at + current.step)
    else if (!findings.has(at) || current.field === 'added') findings.set(at, current)
    if (findings.size === most) break
  }
  return findings
}
