import { isObject } from '../../base/json.js'
import type { SchemaObject } from '../../manifest/types.js'
import type { Description } from '../../openapi/description.js'
import type { ManifestSize } from '../../openapi/limits.js'
import { isWithin, type Node } from '../../openapi/node.js'
import { COMPOSITION_KEYWORDS } from '../../schema/keywords.js'
import { Converter, type SchemaContext } from './converter.js'
import { Definitions, type SchemaUsage, type Variant } from './definitions.js'
import { Fields } from './fields.js'
import { Subtypes } from './subtypes.js'

/** In schemas: the bookkeeping for one shared definition. */
const DEFINITION_COST = 4
const STRUCTURE = ['properties', 'items', ...COMPOSITION_KEYWORDS]

/** The schemas of one build: those of the tools, and the shared ones that they reach. */
export class Schemas implements SchemaContext {
  readonly definitions = new Definitions()
  readonly fields: Fields
  readonly subtypes: Subtypes

  constructor(
    readonly description: Description,
    readonly size: ManifestSize,
  ) {
    this.fields = new Fields(description)
    this.subtypes = new Subtypes(description, this.fields)
  }

  /** The result is always a new object, which the caller may add to but must not copy: its `$ref` is filled in later. */
  convert(node: Node<unknown> | undefined, variant: Variant, usage: SchemaUsage): SchemaObject {
    const schema = node ? new Converter(this, node, variant, usage).convert(false) : {}
    return isObject(schema) ? schema : schema ? {} : { not: {} }
  }

  /** The same for a request body or a response. One that is written outside the operation may be shared by many. */
  convertContent(node: Node<unknown> | undefined, operation: Node, variant: Variant, usage: SchemaUsage): SchemaObject {
    const value = node?.value
    const isStructured = isObject(value) && STRUCTURE.some((keyword) => keyword in value)
    if (!node || !isStructured || variant.without || isWithin(node, operation))
      return this.convert(node, variant, usage)
    return new Converter(this, node, variant, usage).refer({}, node)
  }

  /** Converts every shared schema that was met. After this, each one knows whether it failed. */
  convertDefinitions(): void {
    const { definitions } = this
    for (let next = definitions.pending.pop(); next; next = definitions.pending.pop()) {
      this.size.countSchemas(DEFINITION_COST)
      next.schema = new Converter(this, next.node, next, next).convert(true)
    }
    definitions.passUp()
  }
}
