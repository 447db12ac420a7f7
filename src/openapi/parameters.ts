import { isObject, type JsonObject } from '../base/json.js'
import { readContents } from './content.js'
import { type Description, invalid, isTrue } from './description.js'
import { at } from './references.js'
import { fromSwaggerParameter } from './swagger.js'
import type { Node, Operation, Parameter } from './types.js'

const LOCATIONS = ['path', 'query', 'header', 'cookie', 'querystring']

/** The operation's Parameter Objects, and those of its path item that it does not override. */
export function declaredParameters({ references, warn }: Description, operation: Operation): Node[] {
  const declared = new Map<string, Node>()
  for (const owner of [operation.pathItem, operation.node]) {
    if (owner.value.parameters === undefined || owner.value.parameters === null) continue
    const list = references.resolve(at(owner, 'parameters'))
    if (!Array.isArray(list.value)) throw invalid('`parameters` must be a list.', list)
    const own = new Set<string>()
    for (let index = 0; index < list.value.length; index++) {
      const node = references.resolve(at(list, index)) as Node
      const { name, in: location } = isObject(node.value) ? node.value : ({} as JsonObject)
      if ((typeof name !== 'string' && typeof name !== 'number') || typeof location !== 'string') {
        throw invalid('A parameter needs a `name` and an `in`.', node)
      }
      const identity = `${location} ${location === 'header' ? String(name).toLowerCase() : name}`
      if (own.has(identity)) warn('parameter-repeated', `"${name}" is declared twice. The last one counts.`, node)
      own.add(identity)
      declared.set(identity, withOwnKeys(node, list.value[index]))
    }
  }
  return [...declared.values()]
}

/** Keeps what a reference says of this one use of a shared parameter. */
function withOwnKeys(target: Node, written: JsonObject): Node {
  if (written === target.value || Object.keys(written).length === 1) return target
  const own = ['description', 'x-tool-multi-segment'].filter((key) => written[key] !== undefined)
  return { ...target, value: { ...target.value, ...Object.fromEntries(own.map((key) => [key, written[key]])) } }
}

export function isBodyParameter({ value }: Node): boolean {
  return value.in === 'body' || value.in === 'formData'
}

/** Most operations share most of their parameters. */
const alreadyRead = new WeakMap<Node, Parameter>()

export function readParameter(description: Description, declared: Node): Parameter {
  const parameter = alreadyRead.get(declared) ?? readAnew(description, declared)
  alreadyRead.set(declared, parameter)
  return parameter
}

function readAnew(description: Description, declared: Node): Parameter {
  // Swagger 2.0 keeps a schema's keywords on the parameter itself, and so do some sloppy newer descriptions.
  const isSwagger = declared.value.schema === undefined && declared.value.content === undefined
  const { node, schema } = isSwagger
    ? fromSwaggerParameter(declared, description.version)
    : { node: declared, schema: at(declared, 'schema') }
  const location = String(node.value.in).toLowerCase()
  if (!LOCATIONS.includes(location)) throw invalid(`A parameter cannot be in "${node.value.in}".`, node)
  const content = readContents(description, node)[0]
  return {
    name: String(node.value.name),
    in: location as Parameter['in'],
    required: location === 'path' || isTrue(node.value.required),
    schema: content ? content.schema : schema.value === undefined ? undefined : schema,
    mediaType: content?.mediaType,
    node,
  }
}
