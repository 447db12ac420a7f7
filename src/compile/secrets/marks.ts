import { compareText, textOf } from '../../base/json.js'
import { isPlainSecretName } from '../../manifest/secret-names.js'
import { isTrue } from '../../openapi/node.js'
import { isDistinctive, isSecretField, isSecretName, MAY_BE_SECRET, type ResponseField } from './fields.js'
import { type Edge, fieldNames, holdsFields, type ResponseGraph, samePlace, type Vertex } from './graph.js'
import { type Tail, type Tracer, tailOf } from './tracer.js'
import { PAGE_TOKEN, spaced } from './vocabulary.js'

export interface Marks {
  /** The secret fields whose name no harmless field shares. */
  named: Edge[]
  /** The other secret fields. */
  placed: Tail[]
  /** The fields with a plain name that `x-tool-secret: false` frees. */
  revealed: Tail[]
  /** The fields that are secret only under a holder that says so. */
  doubtful: Map<Edge, ResponseField>
}

export const states = (value: boolean) => (vertex: Vertex) => vertex.node.value['x-tool-secret'] === value
const nameOf = ({ key }: Edge): string => key as string

/** Decides which fields are secret. `x-tool-secret` comes first, then other marks, then names. */
export function markFields({ marked, wanted }: Pick<ResponseGraph, 'marked' | 'wanted'>, tracer: Tracer): Marks {
  const secret = new Set(tracer.fieldsOf(marked.filter(states(true)), states(false)))
  const lifted = new Set(
    tracer.fieldsOf(marked.filter(states(false)), states(true)).filter((edge) => !secret.has(edge)),
  )
  const liftedNames = new Set([...lifted].map((edge) => nameOf(edge).toLowerCase()))
  const isContested = (edge: Edge): boolean => liftedNames.has(nameOf(edge).toLowerCase())
  // Its name masks such a field if it does come back, and a mark would cost a grant where nothing can mask.
  const needsNoMark = (edge: Edge): boolean =>
    lifted.has(edge) || (isPlainSecretName(nameOf(edge)) && isWriteOnly(edge) && !isContested(edge))

  for (const edge of tracer.fieldsOf(marked.filter(({ isMarked }) => isMarked)))
    if (!needsNoMark(edge) && !PAGE_TOKEN.test(spaced(nameOf(edge)))) secret.add(edge)

  const doubtful = new Map<Edge, ResponseField>()
  for (const edge of wanted) {
    const field = secret.has(edge) || needsNoMark(edge) ? undefined : describeField(edge)
    if (!field) continue
    if (isSecretField(field)) secret.add(edge)
    else if (!isSecretName(field.name)) doubtful.set(edge, field)
  }

  // As a bare name, a webhook's `secret` would also take the volume that is called so.
  const objects = new Set(wanted.filter(({ to }) => holdsFields(to)).map((edge) => nameOf(edge).toLowerCase()))
  const isNamed = (edge: Edge): boolean =>
    isDistinctive(nameOf(edge)) && !isContested(edge) && !objects.has(nameOf(edge).toLowerCase())
  return {
    named: [...secret].filter(isNamed),
    placed: [
      ...tracer.tailsOf([...secret].filter((edge) => !isNamed(edge))),
      ...[...doubtful].flatMap(([edge, field]) => underSecretHolders(edge, field, tracer)),
    ],
    revealed: tracer.tailsOf([...lifted].filter((edge) => isPlainSecretName(nameOf(edge)))),
    doubtful,
  }
}

export function isSecretUnder(holder: string | undefined, field: ResponseField): boolean {
  if (holder === undefined || !MAY_BE_SECRET.test(holder)) return false
  return isSecretField({ ...field, holders: [...field.holders, holder] })
}

/** One shared pair of a name and a `value` is a secret under `secrets`, and none under `tags`. */
function underSecretHolders({ from }: Edge, field: ResponseField, tracer: Tracer): Tail[] {
  const named = [...tracer.above([from], ({ key }) => key === undefined)].filter(({ name }) =>
    isSecretUnder(name, field),
  )
  const holders = [...tracer.fieldsOf(named), ...tracer.fieldsOf([from]).filter(({ key }) => isSecretUnder(key, field))]
  return holders.map((holder) => tailOf(holder, field.name))
}

function isWriteOnly({ to }: Edge): boolean {
  return (
    isTrue(to.node.value.writeOnly) ||
    to.below.some((edge) => edge.key === undefined && isTrue(edge.to.node.value.writeOnly) && to.below.length === 1)
  )
}

/** Nothing for a field that cannot be a secret: a flag, a date, one of a few values, or an object with fields. */
function describeField(edge: Edge): ResponseField | undefined {
  if (holdsFields(edge.to)) return undefined
  const schemas = samePlace([edge.to]).map(({ node }) => node.value)
  const open = schemas.filter(
    (schema) => !schema.enum && schema.const === undefined && !/^date/.test(textOf(schema.format)),
  )
  const typesOf = (some: typeof schemas): unknown[] =>
    some.flatMap(({ type }) => type ?? []).filter((type) => type !== 'array' && type !== 'null')
  const types = typesOf(open)
  const isUntyped = open.length === schemas.length && types.length === 0
  const isNumber = types.includes('integer') || types.includes('number')
  const type =
    isUntyped || types.includes('string')
      ? 'text'
      : isNumber
        ? 'number'
        : types.includes('object')
          ? 'opaque'
          : undefined
  const texts = schemas.map((schema) => (typeof schema.description === 'string' ? schema.description : ''))
  const description = texts[0] || texts.sort(compareText).join(' ')
  return type && { name: nameOf(edge), type, description, siblings: siblingsOf(edge.from), holders: namesOf(edge.from) }
}

/** An object of more fields than this is a bag of settings, whose fields say nothing of each other. */
const MOST_SIBLINGS = 40

function siblingsOf(holder: Vertex): string[] {
  holder.fieldNames ??= fieldNames([holder])
  return holder.fieldNames.length > MOST_SIBLINGS ? [] : holder.fieldNames
}

/** What an object is called where it is written: the name of its schema, or of the field that holds it. */
function namesOf(vertex: Vertex): string[] {
  if (vertex.name !== undefined) return [vertex.name]
  const [edge, ...others] = vertex.above
  if (!edge || others.length > 0) return []
  return edge.key === undefined ? namesOf(edge.from) : [edge.key]
}
