import type { Report } from '../base/errors.js'
import { sanitizeName, TOOL_NAME } from '../manifest/names.js'
import { placeOf } from '../openapi/node.js'
import type { Operation } from '../openapi/types.js'

const LONGEST = 64

/** A unique tool name for each operation. Withheld ones take part, so that a filter never renames a tool. */
export function nameOperations(operations: Operation[], report: Report): string[] {
  const wanted = operations.map((operation) => chosenName(operation) ?? derivedName(operation))
  const claims = new Map<string, number>()
  for (const name of wanted) claims.set(name, (claims.get(name) ?? 0) + 1)
  const taken = new Set(wanted)
  return operations.map((operation, index) => {
    const name = wanted[index] as string
    const isContested = claims.get(name) !== 1
    if (chosenName(operation) || (!isContested && name.length <= LONGEST)) return name
    const unique = withSuffix(name, `${operation.method} ${operation.pathKey}`, taken)
    if (isContested && operation.operationId) {
      const message = `Another operation is also named "${name}", so this one's tool is "${unique}". Give it an id of its own.`
      report({ severity: 'warning', code: 'name-repeated', message, ...placeOf(operation.node) })
    }
    return unique
  })
}

function chosenName({ node }: Operation): string | undefined {
  const name = node.value['x-tool-name']
  return typeof name === 'string' && TOOL_NAME.test(name) ? name : undefined
}

function derivedName({ operationId = '', method, pathKey }: Operation): string {
  const name = /[A-Za-z0-9]/.test(operationId)
    ? sanitizeName(operationId)
    : [method.toLowerCase(), pathKey]
        .join('/')
        .split(/[^A-Za-z0-9_-]+/)
        .filter(Boolean)
        .join('_')
  return /^[A-Za-z_]/.test(name) ? name : `_${name}`
}

/** The name, cut to fit, with a suffix that comes from `identity` and not from any order. It joins `taken`. */
export function withSuffix(name: string, identity: string, taken: Set<string>): string {
  for (let attempt = 0; ; attempt++) {
    const suffix = fnv1a(attempt === 0 ? identity : `${identity} ${attempt}`)
    const unique = `${name.slice(0, LONGEST - suffix.length - 1)}_${suffix}`
    if (taken.has(unique)) continue
    taken.add(unique)
    return unique
  }
}

function fnv1a(text: string): string {
  let hash = 0x811c9dc5
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193)
  return (hash >>> 0).toString(16).padStart(8, '0')
}
