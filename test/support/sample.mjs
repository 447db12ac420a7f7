// Makes values from JSON Schemas, for the corpus sweep and for the tests that outside programs judge.
import { RegExpParser } from '@eslint-community/regexpp'

const FORMATS = {
  'date-time': '2024-05-06T07:08:09Z',
  date: '2024-05-06',
  time: '07:08:09Z',
  email: 'ada@example.test',
  uri: 'https://example.test/a',
  url: 'https://example.test/a',
  uuid: '3f2504e0-4f89-41d3-9a0c-0305e82c3301',
  hostname: 'example.test',
  ipv4: '192.0.2.1',
  ipv6: '2001:db8::1',
  duration: 'P3D',
  iri: 'https://example.test/a',
  'idn-email': 'ada@example.test',
  'json-pointer': '/a',
  'relative-json-pointer': '0/a',
  byte: 'c2VhbA==',
}
const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))
const CHARACTERS = [...'abcxyzABCXYZ1234567890', ...PRINTABLE, ...'éЖあ中\t\n']
const DEEPEST = 12

/**
 * Arguments for a tool, from its schema alone. Attempt 0 takes the first of every choice, and later ones choose at
 * random from that seed. `optional` is how many levels get their optional members too.
 */
export function sampleArguments({ inputSchema }, $defs, { attempt = 0, optional = 0 } = {}) {
  let state = attempt
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0
    return attempt === 0 ? 0 : (Math.imul(state ^ (state >>> 15), 2246822507) >>> 0) / 2 ** 32
  }
  const pick = (list) => list[Math.floor(random() * list.length)]
  return sample([inputSchema], { $defs, random, pick, optional }, 0)
}

/** One schema for several, with a branch chosen from each union. Members stay lists of schemas. */
function merge(schemas, { $defs, pick }) {
  const merged = { properties: new Map(), required: [], items: [], more: [] }
  const parts = new Set(schemas)
  for (const part of parts) {
    if (typeof part !== 'object') continue
    const {
      $ref,
      allOf = [],
      anyOf,
      oneOf,
      properties = {},
      required = [],
      items,
      additionalProperties,
      ...rest
    } = part
    for (const inner of [$ref && $defs[$ref.slice('#/$defs/'.length)], ...allOf]) parts.add(inner)
    for (const union of [anyOf, oneOf]) if (union && !union.some((branch) => parts.has(branch))) parts.add(pick(union))
    for (const [name, schema] of Object.entries(properties))
      merged.properties.set(name, [...(merged.properties.get(name) ?? []), schema])
    merged.required.push(...required)
    if (items) merged.items.push(items)
    if (additionalProperties !== undefined) merged.more.push(additionalProperties)
    Object.assign(merged, { ...rest, ...merged })
  }
  return merged
}

function sample(schemas, context, depth) {
  const schema = merge(schemas, context)
  if ('const' in schema) return schema.const
  if (schema.enum) return context.pick(schema.enum.filter((value) => value !== '' && value !== null)) ?? schema.enum[0]
  const hasMembers = schema.properties.size + schema.required.length > 0
  const implied = hasMembers ? 'object' : schema.items.length > 0 ? 'array' : 'string'
  const type = [schema.type ?? implied].flat().find((name) => name !== 'null')
  if (type === 'object') return depth > DEEPEST ? {} : sampleObject(schema, context, depth)
  if (type === 'array') {
    const length = depth > DEEPEST ? 0 : Math.min(schema.maxItems ?? Infinity, schema.minItems || 1)
    return Array.from({ length }, (_, index) =>
      sample([schema.prefixItems?.[index] ?? schema.items].flat(), context, depth + 1),
    )
  }
  if (type === 'integer' || type === 'number') return sampleNumber(schema, type, context)
  return type === 'boolean' ? true : type === 'string' ? sampleString(schema, context) : null
}

function sampleObject({ properties, required, more, minProperties = 0 }, context, depth) {
  const offered = [...properties].filter(([, schemas]) => !schemas.includes(false)).map(([name]) => name)
  const names = new Set([...required, ...(depth < context.optional ? offered : [])])
  const wanted = Math.max(minProperties, depth > 0 && depth < 4 && context.random() > 0.3 ? 1 : 0)
  const spare = offered.length === 0 && !more.includes(false) ? ['key1', 'key2'] : []
  for (const name of [context.pick(offered) ?? [], offered, spare].flat()) if (names.size < wanted) names.add(name)
  return Object.fromEntries([...names].map((name) => [name, sample(properties.get(name) ?? more, context, depth + 1)]))
}

function sampleNumber({ minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf }, type, { random }) {
  const step = multipleOf ?? (type === 'integer' ? 1 : 0.25)
  const low = exclusiveMinimum === undefined ? (minimum ?? -Infinity) : exclusiveMinimum + step
  const high = exclusiveMaximum === undefined ? (maximum ?? Infinity) : exclusiveMaximum - step
  const value = Math.min(high, Math.max(low, 1 + Math.floor(random() * 50)))
  return multipleOf || type === 'integer' ? Number((Math.ceil(value / step) * step).toPrecision(15)) : value
}

function sampleString({ pattern, format, contentEncoding, minLength = 0, maxLength = Infinity }, context) {
  if (contentEncoding === 'base64') return FORMATS.byte.padStart(Math.ceil(minLength / 4) * 4, 'A')
  const plain = (FORMATS[format] ?? `text${Math.floor(context.random() * 90) || ''}`)
    .padEnd(minLength, 'x')
    .slice(0, maxLength)
  if (!pattern) return plain
  const tree = new RegExpParser().parsePattern(pattern, 0, pattern.length, { unicode: true })
  let text = plain
  for (const stretch of [1, 1, 3, minLength, minLength / 2, minLength / 4, minLength, 0]) {
    text = spell(tree, context, Math.ceil(stretch))
    if (!pattern.endsWith('$')) text = text.padEnd(minLength || 1, 'a')
    if (text.length >= (minLength || 1) && text.length <= maxLength) break
  }
  return text
}

/** Text that a part of a pattern matches, lookarounds aside. `stretch` is about how often a repeat is taken. */
function spell(node, context, stretch) {
  if (node.type === 'Assertion' || node.type === 'Backreference') return ''
  if (node.type === 'Character') return String.fromCodePoint(node.value)
  if (node.alternatives)
    return context
      .pick(node.alternatives)
      .elements.map((element) => spell(element, context, stretch))
      .join('')
  if (node.type === 'Quantifier') {
    const length = Math.min(node.max, Math.max(node.min, stretch - Math.floor(context.random() * 2)))
    return Array.from({ length }, () => spell(node.element, context, Math.min(stretch, 2))).join('')
  }
  const test = new RegExp(node.raw, 'u')
  return context.pick(CHARACTERS.filter((character) => test.test(character)).slice(0, 22)) ?? ''
}
