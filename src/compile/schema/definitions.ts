import { ToolsealError } from '../../base/errors.js'
import { compareText, pointerKeys, setOwn } from '../../base/json.js'
import { getOrCreate } from '../../base/maps.js'
import type { JsonSchema, Manifest, SchemaObject } from '../../manifest/types.js'
import { invalid, locationOf, type Node, placeOf, type SourceFile } from '../../openapi/node.js'
import { DEFS_PREFIX } from '../../schema/subschemas.js'
import type { DataDirection } from './fields.js'

/** What a tool, or a shared schema, came to depend on while it was converted. */
export interface SchemaUsage {
  uses: Set<Definition>
  errors: ToolsealError[]
  /** The definitions that it applies to the very value that it checks itself. */
  usesInPlace?: Set<Definition>
  /** Set when it leaves out a field because of its direction. */
  hidesFields?: boolean
}

/** One way of reading a shared schema. */
export interface Variant {
  direction: DataDirection
  /** Without its choice among subtypes, as a subtype inherits it. */
  isBase?: boolean
  /** Fields that the schema which takes it in has hidden. */
  without?: string[]
}

export interface Definition extends SchemaUsage, Variant {
  node: Node<unknown>
  /** The same for both directions of one variant. */
  identity: string
  schema: JsonSchema
  /** The schemas whose `$ref` gets this definition's name, once names are known. */
  referrers: SchemaObject[]
  usedBy: Definition[]
  /** An error of its own, or of a definition that it reaches. */
  failure?: ToolsealError
}

/** Their number can double with each level of inheritance. */
const MOST_PARTIAL_VARIANTS = 1024
const UNTELLING_KEYS =
  /^(schema|schemas|content|components|definitions|\$defs|properties|paths|responses|requestBodies|parameters|.+\/.+)$/

/** The shared schemas that tools reach: each is converted once, and named when all are known. */
export class Definitions {
  readonly #all = { input: new Map<string, Definition>(), output: new Map<string, Definition>() }
  /** Most uses are of a whole schema, and its node is a much quicker key than its location. */
  readonly #whole = { input: new Map<Node<unknown>, Definition>(), output: new Map<Node<unknown>, Definition>() }
  readonly #partialVariants = new Map<Node<unknown>, number>()
  /** Those that await conversion. A list, not recursion, so that no chain of references can overflow the stack. */
  readonly pending: Definition[] = []

  of(node: Node<unknown>, variant: Variant): Definition {
    const find = (): Definition => this.#byLocation(node, variant)
    return variant.isBase || variant.without ? find() : getOrCreate(this.#whole[variant.direction], node, find)
  }

  #byLocation(node: Node<unknown>, { direction, isBase, without }: Variant): Definition {
    const identity = locationOf(node) + (isBase || without ? ` ${JSON.stringify([isBase === true, without])}` : '')
    return getOrCreate(this.#all[direction], identity, () => {
      if (without) this.#countPartial(node)
      const usage = { uses: new Set<Definition>(), usesInPlace: new Set<Definition>(), errors: [] }
      const definition = {
        direction,
        isBase,
        without,
        node,
        identity,
        schema: true,
        referrers: [],
        usedBy: [],
        ...usage,
      }
      this.pending.push(definition)
      return definition
    })
  }

  #countPartial(node: Node<unknown>): void {
    const count = (this.#partialVariants.get(node) ?? 0) + 1
    this.#partialVariants.set(node, count)
    if (count <= MOST_PARTIAL_VARIANTS) return
    const message = `This schema is inherited with over ${MOST_PARTIAL_VARIANTS} different sets of read-only fields.`
    throw new ToolsealError('manifest-too-large', message, placeOf(node))
  }

  /** Once all are converted, passes each failure, and each dependence on direction, up to whatever reaches it. */
  passUp(): void {
    const all = [...this.#all.input.values(), ...this.#all.output.values()]
    for (const definition of all) for (const used of definition.uses) used.usedBy.push(definition)
    const message = 'This schema is defined by itself alone, through `$ref`, so no value can be checked against it.'
    for (const { errors, node } of circular(all)) errors.push(invalid(message, node))
    const failed = new Set(all.filter(({ errors }) => errors.length > 0))
    for (const definition of failed) {
      definition.failure ??= definition.errors[0]
      for (const user of definition.usedBy) {
        user.failure ??= definition.failure
        failed.add(user)
      }
    }
    const directional = new Set(all.filter(({ hidesFields }) => hidesFields))
    for (const definition of directional) {
      definition.hidesFields = true
      for (const user of definition.usedBy) directional.add(user)
    }
  }

  /** Names the definitions that these usages reach, and points every `$ref` at its name. */
  publish(usages: SchemaUsage[], home: SourceFile): Manifest['$defs'] {
    const reached = reachedFrom(usages)
    const twinOf = (definition: Definition): Definition | undefined => {
      const twin = definition.direction === 'input' ? this.#all.output.get(definition.identity) : undefined
      return twin && reached.has(twin) ? twin : undefined
    }
    const $defs: Manifest['$defs'] = {}
    const namesakes = new Map<string, number>()
    const ranked = [...reached].sort(
      (a, b) =>
        +(a.node.source !== home) - +(b.node.source !== home) ||
        a.node.pointer.length - b.node.pointer.length ||
        compareText(a.identity, b.identity) ||
        compareText(a.direction, b.direction),
    )
    const sharesTwin = (definition: Definition): boolean =>
      twinOf(definition) !== undefined && !definition.hidesFields && !twinOf(definition)?.hidesFields
    for (const definition of ranked) {
      if (sharesTwin(definition)) continue
      const stem = stemOf(definition) + (twinOf(definition) ? '.input' : '')
      let name = stem
      while (Object.hasOwn($defs, name)) {
        namesakes.set(stem, (namesakes.get(stem) ?? 1) + 1)
        name = `${stem}.${namesakes.get(stem)}`
      }
      setOwn($defs, name, definition.schema)
      const input = this.#all.input.get(definition.identity)
      const named = input && input !== definition && sharesTwin(input) ? [definition, input] : [definition]
      for (const { referrers } of named) for (const referrer of referrers) referrer.$ref = DEFS_PREFIX + name
    }
    return $defs
  }
}

export function reachedFrom(usages: SchemaUsage[]): Set<Definition> {
  const reached = new Set<Definition>()
  for (const { uses } of usages) for (const used of uses) reached.add(used)
  for (const { uses } of reached) for (const used of uses) reached.add(used)
  return reached
}

/** The definitions whose in-place uses never end: what is left when those that do end are peeled away. */
function circular(all: Definition[]): Definition[] {
  const open = new Map(all.map((definition) => [definition, definition.usesInPlace?.size ?? 0]))
  const closed = all.filter((definition) => open.get(definition) === 0)
  for (const definition of closed) {
    for (const user of definition.usedBy) {
      if (!user.usesInPlace?.has(definition)) continue
      open.set(user, (open.get(user) ?? 0) - 1)
      if (open.get(user) === 0) closed.push(user)
    }
  }
  return all.filter((definition) => open.get(definition) !== 0)
}

function stemOf({ node, isBase, without }: Definition): string {
  const keys = pointerKeys(node.pointer)
  const isNamed = /^(schemas|definitions|\$defs)$/.test(keys.at(-2) ?? '')
  const fileStem = /([^/]*?)(\.\w+)?$/.exec(node.source.url.slice(-200))?.[1]
  const words = isNamed ? keys.slice(-1) : keys.filter((key) => !UNTELLING_KEYS.test(key)).slice(-3)
  const stem = (keys.length === 0 ? fileStem : words.join('.')) || 'schema'
  const name = stem.replace(/[^A-Za-z0-9_.-]/g, '_').replace(/^__proto__$/, '_proto_')
  return name.slice(0, 200) + (isBase ? '.base' : '') + (without ? '.partial' : '')
}
