import { isObject } from '../../base/json.js'
import type { JsonSchema } from '../../manifest/types.js'
import { IN_PLACE_KEYWORDS } from '../../schema/keywords.js'
import { type Defs, definition, eachSubschema } from '../../schema/subschemas.js'

/** Definitions that all reach one another. A definition that is not recursive is alone in its group. */
export interface Cycle {
  /** The references by which one of them holds another, or itself, in a field or an item. */
  nestedRefs: Set<string>
}

interface Visit {
  ref: string
  order: number
  lowest: number
  pending: string[]
  nestedRefs: string[]
}

/** Tarjan's components, found without recursion and only among the definitions that a question reaches. */
export function createCycleFinder($defs: Defs): (ref: string) => Cycle {
  const cycles = new Map<string, Cycle>()
  const visits = new Map<string, Visit>()
  const unsettled: Visit[] = []

  function enter(ref: string): Visit {
    const visit = { ref, order: visits.size, lowest: visits.size, pending: [], nestedRefs: [] }
    collectReferences(definition($defs, ref), false, visit)
    visits.set(ref, visit)
    unsettled.push(visit)
    return visit
  }

  function settle(root: Visit): void {
    const members = unsettled.splice(unsettled.lastIndexOf(root))
    const cycle: Cycle = { nestedRefs: new Set() }
    for (const { ref } of members) cycles.set(ref, cycle)
    for (const { nestedRefs } of members)
      for (const ref of nestedRefs) if (cycles.get(ref) === cycle) cycle.nestedRefs.add(ref)
  }

  return (start) => {
    const path = cycles.has(start) ? [] : [enter(start)]
    for (let visit = path.at(-1); visit; visit = path.at(-1)) {
      const next = visit.pending.pop()
      if (next === undefined) {
        path.pop()
        const parent = path.at(-1)
        if (visit.lowest === visit.order) settle(visit)
        else if (parent) parent.lowest = Math.min(parent.lowest, visit.lowest)
      } else if (!cycles.has(next)) {
        const seen = visits.get(next)
        if (seen) visit.lowest = Math.min(visit.lowest, seen.order)
        else path.push(enter(next))
      }
    }
    return cycles.get(start) as Cycle
  }
}

function collectReferences(schema: JsonSchema | undefined, isNested: boolean, visit: Visit): void {
  if (!isObject(schema)) return
  if (typeof schema.$ref === 'string') {
    visit.pending.push(schema.$ref)
    if (isNested) visit.nestedRefs.push(schema.$ref)
  }
  eachSubschema(schema, (subschema, keyword) =>
    collectReferences(subschema, isNested || !IN_PLACE_KEYWORDS.includes(keyword), visit),
  )
}
