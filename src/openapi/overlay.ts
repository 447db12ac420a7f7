import { JSONPathEnvironment, type JSONPathQuery, type JSONValue } from 'json-p3'
import { messageOf, type Report, ToolsealError } from '../base/errors.js'
import { getOwn, isObject, type JsonObject, pointerTo, setOwn } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'
import { requireDescription } from './description.js'
import { LIMITS, overLimit } from './limits.js'
import { isReference, type SourceFile } from './node.js'
import { withholdRemoved } from './overlay-removals.js'
import { PATH_SECTIONS } from './paths.js'
import { survey } from './survey.js'

/** A selected value and its place. The root has a holder too, so that it needs no case of its own. */
interface Selected {
  holder: JsonObject
  key: string | number
  pointer: string
}

const OVERLAY_KEYS = ['overlay', 'info', 'extends', 'actions', '$schema']
const ACTION_KEYS = ['target', 'description', 'update', 'copy', 'remove']
/** The fields that no decision depends on. */
const PROSE = ['summary', 'description', 'example', 'examples', 'externalDocs']

const jsonPath = new JSONPathEnvironment({ maxRecursionDepth: LIMITS.depth + 1 })

/** The file as the overlays leave it. */
export function overlaySource(
  source: SourceFile,
  overlays: { file?: string; document: unknown }[],
  report: Report,
): SourceFile {
  const original = requireDescription(source)
  const value = withholdRemoved(original, applyOverlays(original, overlays, report))
  return { ...source, value, ...survey(value, source.text?.length ?? Number.POSITIVE_INFINITY, source.file) }
}

/** Applies OpenAPI Overlay 1.0 and 1.1 documents, in order, to a copy of the description. */
export function applyOverlays(
  document: JsonObject,
  overlays: { file?: string; document: unknown }[],
  report: Report,
): JsonObject {
  // Unlike structuredClone, this parts the places that a YAML alias joined, so an action changes only its target.
  const result = JSON.parse(JSON.stringify(document))
  const growth = { room: LIMITS.aliasExpansion }
  for (const { file, document: overlay } of overlays) {
    const reportingAt = (pointer: string, step: () => void): void => {
      try {
        step()
      } catch (error) {
        const code = error instanceof ToolsealError ? error.code : 'overlay-invalid'
        report({ severity: 'error', code, message: messageOf(error), file, pointer })
      }
    }
    reportingAt('', () => {
      for (const [index, action] of actionsOf(overlay).entries()) {
        if (growth.room < 0) break
        const pointer = `/actions/${index}`
        reportingAt(pointer, () =>
          applyAction(result, action, growth, (problem) => report({ ...problem, file, pointer })),
        )
      }
    })
  }
  return result
}

function invalidOverlay(message: string): ToolsealError {
  return new ToolsealError('overlay-invalid', message)
}

function checkKeys(object: JsonObject, known: string[]): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key) && !/^x-(?!tool-)/.test(key))
  if (unknown === undefined) return
  const advice = unknown.startsWith('x-') ? ' Put it under `update`.' : didYouMean(unknown, known)
  throw invalidOverlay(`Unknown key "${unknown}".${advice}`)
}

function actionsOf(overlay: unknown): unknown[] {
  if (!isObject(overlay) || !/^1(\.[01](\.\d+)?)?$/.test(String(overlay.overlay))) {
    throw invalidOverlay('This is not an OpenAPI Overlay 1.0 or 1.1: it needs `overlay: 1.0.0` or `overlay: 1.1.0`.')
  }
  checkKeys(overlay, OVERLAY_KEYS)
  if (Array.isArray(overlay.actions) && overlay.actions.length > 0) return overlay.actions
  throw invalidOverlay('An overlay needs a list of `actions`.')
}

function applyAction(root: JsonObject, action: unknown, growth: { room: number }, report: Report): void {
  if (!isObject(action)) throw invalidOverlay('An action must be a mapping.')
  checkKeys(action, ACTION_KEYS)
  if (typeof (action.remove ?? false) !== 'boolean') throw invalidOverlay('`remove` must be true or false.')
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
  else update(targets, JSON.stringify(content), growth)
}

/** Each target gets its own copy of the content, which is JSON text. */
function update(targets: Selected[], text: string, growth: { room: number }): void {
  growth.room -= text.length * targets.length
  if (growth.room < 0) throw overLimit('The overlays add more to the description than the limit allows.')
  if (new Set(targets.map((target) => kindOf(valueAt(target)))).size > 1) {
    throw invalidOverlay('The target selects a mix of objects, arrays and plain values.')
  }
  for (const target of targets) {
    const content = JSON.parse(text)
    merge(target, Array.isArray(valueAt(target)) && !Array.isArray(content) ? [content] : content)
  }
}

function contentOf(root: JsonObject, action: JsonObject): unknown {
  if ('update' in action === 'copy' in action)
    throw invalidOverlay('An action needs one of `update`, `copy` and `remove: true`.')
  if ('update' in action) return action.update
  const [source, ...others] = select(root, action, 'copy')
  if (source && others.length === 0) return valueAt(source)
  throw invalidOverlay(`\`copy\` must select one value, and it selects ${others.length + 1}.`)
}

/** The specification lets a target match nothing. Here that would let a typo leave an operation open. */
function select(root: JsonObject, action: JsonObject, field: 'target' | 'copy'): Selected[] {
  const query = action[field]
  if (typeof query !== 'string') throw invalidOverlay(`\`${field}\` must be a JSONPath query.`)
  const targets = new Map<string, Selected>()
  try {
    for (const { location } of jsonPath.lazyQuery(query, root as JSONValue)) {
      let target: Selected = { holder: { root }, key: 'root', pointer: pointerTo('', ...location) }
      for (const key of location) target = { ...target, holder: valueAt(target) as JsonObject, key }
      targets.set(target.pointer, target)
    }
  } catch (error) {
    throw invalidOverlay(`\`${field}\` is not an RFC 9535 JSONPath query: ${messageOf(error)}.`)
  }
  if (targets.size > 0) return [...targets.values()]
  const message = `The ${field} ${query} matches nothing in the description. A query does not follow $ref.`
  throw new ToolsealError('matches-nothing', message)
}

function valueAt({ holder, key }: Selected): unknown {
  return getOwn(holder, String(key))
}

function kindOf(value: unknown): string {
  return Array.isArray(value) ? 'an array' : isObject(value) ? 'an object' : 'a plain value'
}

function remove(targets: Selected[]): void {
  if (targets.some(({ pointer }) => pointer === '')) throw invalidOverlay('The whole description cannot be removed.')
  for (const { holder, key } of targets) delete holder[key]
  // Closing the holes only now keeps every index valid until then.
  for (const holder of new Set<unknown>(targets.map((target) => target.holder))) {
    if (Array.isArray(holder)) for (const item of Object.values(holder.splice(0))) holder.push(item)
  }
}

function merge(target: Selected, content: unknown): void {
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
    throw invalidOverlay(
      `The description has ${kindOf(present)} at #${target.pointer}, and the action gives ${kindOf(content)}. Remove it first.`,
    )
  }
}

/** A section of paths, a path item and an operation. */
const ROUTE_LEVELS = 3
const ROUTE_POINTER = new RegExp(`^/(${PATH_SECTIONS.join('|')})(/[^/]*){0,${ROUTE_LEVELS - 1}}$`)

/** Whether the query looks into a path item or an operation that is only a `$ref`, and so may miss what it is for. */
function looksIntoReference(root: JsonObject, query: JSONPathQuery): boolean {
  if (query.singularQuery()) return false
  let looked = false
  const watcher: ProxyHandler<JsonObject> = {
    getOwnPropertyDescriptor(reference, key) {
      // A key that is written beside the `$ref` is the one that counts.
      looked ||= key === '$ref' || !Object.hasOwn(reference, key)
      return Reflect.getOwnPropertyDescriptor(reference, key)
    },
  }
  const watch = (value: unknown, levels: number): unknown => {
    if (!isObject(value) || levels === 0) return value
    if (isReference(value)) return new Proxy(value, watcher)
    return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, watch(part, levels - 1)]))
  }
  const watched = { ...root }
  for (const section of PATH_SECTIONS) if (section in root) watched[section] = watch(root[section], ROUTE_LEVELS)
  query.query(watched as JSONValue)
  return looked
}

/** An object or a list beside a `$ref` replaces the one behind it, with its policy and parameters, and is not merged. */
function refuseShadowing(present: JsonObject, content: JsonObject, pointer: string): void {
  if (!isReference(present) || !ROUTE_POINTER.test(pointer)) return
  const key = Object.keys(content).find(
    (name) => typeof content[name] === 'object' && !name.startsWith('x-') && !Object.hasOwn(present, name),
  )
  if (key === undefined) return
  const message = `#${pointer} is a $ref, so "${key}" would replace what is behind it. Selected the place that it refers to, or use a rule.`
  throw new ToolsealError('overlay-stops-at-ref', message)
}
