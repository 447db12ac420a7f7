// Carries a mark from the schema that has it up to the operations that return it.
import { groupBy } from '../../base/maps.js'
import { ANY_DEPTH, fieldAt, pathOf } from '../../manifest/response-fields.js'
import { LIMITS, overLimit } from '../../openapi/limits.js'
import type { Edge, Vertex } from './graph.js'

/** A field as its holder's key and its own, and the schema where they start. The whole body has only `$`. */
export interface Tail {
  from: Vertex
  keys: string[]
}

const MOST_PATHS = 16
const LONGEST_PATH = 512

/** Each walk upwards is linear in the description, and there is one for each name that is marked. */
export class Tracer {
  #steps = 0

  /** These vertices, and all that lead to one of them by edges that pass the test. */
  above(vertices: Vertex[], passes: (edge: Edge) => boolean = () => true): Set<Vertex> {
    const found = new Set(vertices)
    for (const { above } of found) {
      this.#steps += above.length
      for (const edge of above) if (passes(edge)) found.add(edge.from)
    }
    if (this.#steps > LIMITS.secretSteps)
      throw overLimit('The responses share too many secret fields to trace them all.')
    return found
  }

  /** The fields whose value one of these vertices describes, unless a schema on the way stops it. */
  fieldsOf(vertices: Vertex[], stops: (vertex: Vertex) => boolean = () => false): Edge[] {
    const inPlace = this.above(vertices, ({ from, key }) => key === undefined && !stops(from))
    return [...inPlace].flatMap(({ above }) => above.filter(({ key }) => key !== undefined))
  }

  /** Tells `found` of each operation that returns one of the fields, under its bare name. */
  byName(fields: Edge[], found: (top: Vertex, field: string) => void): void {
    for (const [name, same] of groupBy(fields, ({ key }) => key as string))
      for (const vertex of this.above(same.map(({ from }) => from))) if (vertex.above.length === 0) found(vertex, name)
  }

  tailsOf(fields: Edge[]): Tail[] {
    return [...groupBy(fields, ({ key }) => key as string)].flatMap(([name, same]) => [
      ...same.filter(({ from }) => from.above.length === 0).map(({ from }) => ({ from, keys: [name] })),
      ...this.fieldsOf(same.map(({ from }) => from)).map((holder) => tailOf(holder, name)),
    ])
  }

  /** Tells `found` of each path to these tails. Where they are endless or very many, the tail stands at any depth. */
  byPath(tails: Tail[], found: (top: Vertex, field: string) => void): void {
    for (const same of groupBy(tails, ({ keys }) => JSON.stringify(keys)).values()) {
      const { keys } = same[0] as Tail
      const holders = same.map(({ from }) => from)
      const reaching = this.above(holders)
      const paths = pathsDown(reaching, new Set(holders), keys.join('.'))
      for (const top of reaching) {
        if (top.above.length > 0) continue
        const fields = paths.get(top)?.map((path) => fieldAt(pathOf(path))) ?? [fieldAt([ANY_DEPTH, ...keys])]
        for (const field of fields) found(top, field)
      }
    }
  }
}

export function tailOf(holder: Edge, name: string): Tail {
  return { from: holder.from, keys: [holder.key as string, name] }
}

/** The paths from each vertex to the tail, worked out from below. A vertex that reaches a cycle never gets its turn. */
function pathsDown(reaching: Set<Vertex>, holders: Set<Vertex>, tail: string): Map<Vertex, string[]> {
  const inward = new Map([...reaching].map((vertex): [Vertex, Edge[]] => [vertex, []]))
  for (const { above } of reaching) for (const edge of above) inward.get(edge.from)?.push(edge)
  const waiting = new Map([...inward].map(([vertex, edges]) => [vertex, edges.length]))
  const ready = [...reaching].filter((vertex) => waiting.get(vertex) === 0)
  const paths = new Map<Vertex, string[]>()
  for (const vertex of ready) {
    const own = new Set(holders.has(vertex) ? [tail] : [])
    for (const { to, key } of inward.get(vertex) ?? [])
      for (const path of paths.get(to) ?? []) own.add(key === undefined ? path : `${key}.${path}`)
    if (own.size > MOST_PATHS || [...own].some(({ length }) => length > LONGEST_PATH)) continue
    paths.set(vertex, [...own])
    for (const { from } of vertex.above) {
      waiting.set(from, (waiting.get(from) ?? 0) - 1)
      if (waiting.get(from) === 0) ready.push(from)
    }
  }
  return paths
}
