import { JSONPathEnvironment, type JSONValue } from 'json-p3'
import { messageOf, type Report, ToolsealError } from '../base/errors.js'
import { getOwn, isObject, type JsonObject, pointerTo, setOwn } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'
import { LIMITS, overLimit } from './limits.js'
import { looksIntoReference, refuseShadowing } from './overlay-references.js'

export { withholdRemoved } from './overlay-removals.js'

/** A selected value and its place. The root has a holder too, so that it needs no case of its own. */
interface Target {
  holder: JsonObject
  key: string | number
  pointer: string
}

const OVERLAY_KEYS = ['overlay', 'info', 'extends', 'actions', '$schema']
const ACTION_KEYS = ['target', 'description', 'update', 'copy', 'remove']
/** The fields that no decision depends on. */
const PROSE = ['summary', 'description', 'example', 'examples', 'externalDocs']

const jsonPath = new JSONPathEnvironment({ maxRecursionDepth: LIMITS.depth + 1 })

/** Applies OpenAPI Overlay 1.0 and 1.1 documents, in order, to a copy of the description. */
export function applyOverlays(
  document: JsonObject,
  overlays: { file?: string; document: unknown }[],
  report: Report,
): JsonObject {
  // Unlike structuredClone, this parts the places that a YAML alias joined, so an action changes only its target.
  const result = JSON.parse(JSON.stringify(document))
  const budget = { room: LIMITS.aliasExpansion }
  for (const { file, document: overlay } of overlays) {
    const attempt = (pointer: string, step: () => void): void => {
      try {
        step()
      } catch (error) {
        const code = error instanceof ToolsealError ? error.code : 'overlay-invalid'
        report({ severity: 'error', code, message: messageOf(error), file, pointer })
      }
    }
    attempt('', () => {
      for (const [index, action] of actionsOf(overlay).entries()) {
        if (budget.room < 0) break
        const pointer = `/actions/${index}`
        attempt(pointer, () => applyAction(result, action, budget, (problem) => report({ ...problem, file, pointer })))
      }
    })
  }
  return result
}

function invalid(message: string): ToolsealError {
  return new ToolsealError('overlay-invalid', message)
}

function checkKeys(object: JsonObject, known: string[]): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key) && !/^x-(?!tool-)/.test(key))
  if (unknown === undefined) return
  const advice = unknown.startsWith('x-') ? ' Put it under `update`.' : didYouMean(unknown, known)
  throw invalid(`Unknown key "${unknown}".${advice}`)
}

function actionsOf(overlay: unknown): unknown[] {
  if (!isObject(overlay) || !/^1(\.[01](\.\d+)?)?$/.test(String(overlay.overlay))) {
    throw invalid('This is not an OpenAPI Overlay 1.0 or 1.1: it needs `overlay: 1.0.0` or `overlay: 1.1.0`.')
  }
  checkKeys(overlay, OVERLAY_KEYS)
  if (Array.isArray(overlay.actions) && overlay.actions.length > 0) return overlay.actions
  throw invalid('An overlay needs a list of `actions`.')
}

function applyAction(root: JsonObject, action: unknown, budget: { room: number }, report: Report): void {
  if (!isObject(action)) throw invalid('An action must be a mapping.')
  checkKeys(action, ACTION_KEYS)
  if (typeof (action.remove ?? false) !== 'boolean') throw invalid('`remove` must be true or false.')
  const targets = select(root, action, 'target')
  const content = action.remove ? undefined : contentOf(root, action)
  if (looksIntoReference(root, jsonPath.compile(action.target as string))) {
    const changed = isObject(content) ? Object.keys(content) : targets.map(({ key }) => String(key))
    report({
      // An operation that a tightening missed would stay open.
      severity: changed.every((key) => PROSE.includes(key)) ? 'warning' : 'error',
      code: 'overlay-stops-at-ref',
      message:
        'This target cannot see the operations that are behind a $ref. Name the paths that it is for, or use a rule, which reaches them all.',
    })
  }
  if (action.remove) remove(targets)
  else update(targets, JSON.stringify(content), budget)
}

/** Each target gets its own copy of the content, which is JSON text. */
function update(targets: Target[], text: string, budget: { room: number }): void {
  budget.room -= text.length * targets.length
  if (budget.room < 0) throw overLimit('The overlays add more to the description than the limit allows.')
  if (new Set(targets.map((target) => kindOf(valueAt(target)))).size > 1) {
    throw invalid('The target selects a mix of objects, arrays and plain values.')
  }
  for (const target of targets) {
    const content = JSON.parse(text)
    merge(target, Array.isArray(valueAt(target)) && !Array.isArray(content) ? [content] : content)
  }
}

function contentOf(root: JsonObject, action: JsonObject): unknown {
  if ('update' in action === 'copy' in action)
    throw invalid('An action needs one of `update`, `copy` and `remove: true`.')
  if ('update' in action) return action.update
  const [source, ...others] = select(root, action, 'copy')
  if (source && others.length === 0) return valueAt(source)
  throw invalid(`\`copy\` must select one value, and it selects ${others.length + 1}.`)
}

/** The specification lets a target match nothing. Here that would let a typo leave an operation open. */
function select(root: JsonObject, action: JsonObject, field: 'target' | 'copy'): Target[] {
  const query = action[field]
  if (typeof query !== 'string') throw invalid(`\`${field}\` must be a JSONPath query.`)
  const targets = new Map<string, Target>()
  try {
    for (const { location } of jsonPath.lazyQuery(query, root as JSONValue)) {
      let target: Target = { holder: { root }, key: 'root', pointer: pointerTo('', ...location) }
      for (const key of location) target = { ...target, holder: valueAt(target) as JsonObject, key }
      targets.set(target.pointer, target)
    }
  } catch (error) {
    throw invalid(`\`${field}\` is not an RFC 9535 JSONPath query: ${messageOf(error)}.`)
  }
  if (targets.size > 0) return [...targets.values()]
  const message = `The ${field} ${query} matches nothing in the description. A query does not follow $ref.`
  throw new ToolsealError('matches-nothing', message)
}

function valueAt({ holder, key }: Target): unknown {
  return getOwn(holder, String(key))
}

function kindOf(value: unknown): string {
  return Array.isArray(value) ? 'an array' : isObject(value) ? 'an object' : 'a plain value'
}

function remove(targets: Target[]): void {
  if (targets.some(({ pointer }) => pointer === '')) throw invalid('The whole description cannot be removed.')
  for (const { holder, key } of targets) delete holder[key]
  // Closing the holes only now keeps every index valid until then.
  for (const holder of new Set<unknown>(targets.map((target) => target.holder))) {
    if (Array.isArray(holder)) for (const item of Object.values(holder.splice(0))) holder.push(item)
  }
}

function merge(target: Target, content: unknown): void {
  const present = valueAt(target) ?? null
  if (Array.isArray(present) && Array.isArray(content)) {
    for (const item of content) present.push(item)
  } else if (isObject(present) && isObject(content)) {
    refuseShadowing(present, content, target.pointer)
    for (const key of Object.keys(content)) {
      merge({ holder: present, key, pointer: pointerTo(target.pointer, key) }, content[key])
    }
  } else if (present === null || kindOf(present) === kindOf(content)) {
    setOwn(target.holder, String(target.key), content)
  } else {
    throw invalid(
      `The description has ${kindOf(present)} at #${target.pointer}, and the action gives ${kindOf(content)}. Remove it first.`,
    )
  }
}
