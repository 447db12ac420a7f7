import { isObject } from '../../base/json.js'
import type { JsonSchema, Manifest, SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import type { Node } from '../../openapi/node.js'
import type { Budget } from '../budget.js'
import { Converter, type Workshop } from './converter.js'
import { Definitions, type Reading, type Usage } from './definitions.js'
import { Fields } from './fields.js'
import { Subtypes } from './subtypes.js'

/** In schemas: the bookkeeping for one shared definition. */
const DEFINITION_COST = 4
const STRUCTURE = ['properties', 'items', 'allOf', 'anyOf', 'oneOf']

/** The schemas of one build: those of the tools, and the shared ones that they reach. */
export class Schemas {
  readonly fields: Fields
  readonly subtypes: Subtypes
  readonly #workshop: Workshop

  constructor(description: Description, budget: Budget) {
    const fields = new Fields(description)
    this.fields = fields
    this.subtypes = new Subtypes(description, fields)
    this.#workshop = {
      description,
      budget,
      fields,
      definitions: new Definitions(),
      subtypes: this.subtypes,
    }
  }

  /** The result is always a new object, which the caller may add to but must not copy: its `$ref` is filled in later. */
  convert(node: Node<unknown> | undefined, reading: Reading, usage: Usage): SchemaObject {
    if (!node) return {}
    return asObject(new Converter(this.#workshop, node, reading, usage).convert(false))
  }

  /** The same, for a schema that many operations may reach through a shared body or response. */
  convertShared(node: Node<unknown>, reading: Reading, usage: Usage): SchemaObject {
    const { value } = node
    if (reading.without || !isObject(value) || !STRUCTURE.some((keyword) => keyword in value))
      return this.convert(node, reading, usage)
    return new Converter(this.#workshop, node, reading, usage).refer({}, node)
  }

  /** Converts every shared schema that was met. After this, each one knows whether it failed. */
  settle(): void {
    const { definitions } = this.#workshop
    for (let next = definitions.pending.pop(); next; next = definitions.pending.pop()) {
      this.#workshop.budget.spend(DEFINITION_COST)
      next.schema = new Converter(this.#workshop, next.node, next, next).convert(true)
    }
    definitions.settle()
  }

  publish(usages: Usage[]): Manifest['$defs'] {
    return this.#workshop.definitions.publish(usages, this.#workshop.description.document.source)
  }
}

function asObject(schema: JsonSchema): SchemaObject {
  return isObject(schema) ? schema : schema ? {} : { not: {} }
}
