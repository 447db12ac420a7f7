import { attempt, type ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject } from '../base/json.js'
import { getOrCreate } from '../base/maps.js'
import { readContents } from './content.js'
import type { Description } from './description.js'
import { at, invalid, isTrue, itemsIn, type Node } from './node.js'
import { fromSwaggerParameter } from './swagger.js'
import type { Operation, Parameter } from './types.js'

const LOCATIONS = ['path', 'query', 'header', 'cookie', 'querystring']

export interface DeclaredParameters {
  parameters: Parameter[]
  /** Swagger 2.0's `body` and `formData` parameters. */
  bodyParameters: Node[]
  /** Why some could not be read. The others still tell the operation's route. */
  errors: ToolsealError[]
}

/** An operation's are read for its wording and for its tool, and most operations share most of theirs. */
const known = { lists: new WeakMap<Operation, DeclaredParameters>(), parameters: new WeakMap<JsonObject, Parameter>() }

/** The operation's parameters, and those of its path item that it does not override. */
export function declaredParameters(description: Description, operation: Operation): DeclaredParameters {
  return getOrCreate(known.lists, operation, () => readParameters(description, operation))
}

function readParameters(description: Description, operation: Operation): DeclaredParameters {
  const declared: DeclaredParameters = { parameters: [], bodyParameters: [], errors: [] }
  const byIdentity = new Map<string, Node>()
  for (const owner of [operation.pathItem, operation.node]) {
    if (owner.value.parameters === undefined || owner.value.parameters === null) continue
    const own = new Set<string>()
    for (const written of attempt(declared.errors, () => listOf(description, owner)) ?? []) {
      const node = attempt(declared.errors, () => parameterObject(description, written))
      if (!node) continue
      const { name, in: location } = node.value
      const identity = `${location} ${location === 'header' ? String(name).toLowerCase() : name}`
      if (own.has(identity))
        description.warn('parameter-repeated', `"${name}" is declared twice. The last one counts.`, node)
      own.add(identity)
      byIdentity.set(identity, node)
    }
  }
  const read = (node: Node): Parameter =>
    getOrCreate(known.parameters, node.value, () => readParameter(description, node))
  for (const node of byIdentity.values()) {
    if (node.value.in === 'body' || node.value.in === 'formData') declared.bodyParameters.push(node)
    else attempt(declared.errors, () => declared.parameters.push(read(node)))
  }
  return declared
}

function listOf({ references }: Description, owner: Node): Node<unknown>[] {
  const list = references.resolve(at(owner, 'parameters'))
  if (!Array.isArray(list.value)) throw invalid('`parameters` must be a list.', list)
  return itemsIn(list)
}

function parameterObject({ references }: Description, written: Node<unknown>): Node {
  const node = references.resolve(written) as Node
  const { name, in: location } = isObject(node.value) ? node.value : ({} as JsonObject)
  if ((typeof name !== 'string' && typeof name !== 'number') || typeof location !== 'string') {
    throw invalid('A parameter needs a `name` and an `in`.', node)
  }
  // A reference may describe this one use of a shared parameter.
  const { description } = written.value as JsonObject
  return node === written || description === undefined ? node : { ...node, value: { ...node.value, description } }
}

function readParameter(description: Description, declared: Node): Parameter {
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
    about: description.references.text(node, 'description') ?? '',
    schema: content ? content.schema : schema.value === undefined ? undefined : schema,
    mediaType: content?.mediaType,
    node,
  }
}
