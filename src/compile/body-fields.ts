import { at, isReference } from '../openapi/references.js'
import type { Node } from '../openapi/types.js'
import type { Context } from './context.js'
import { credentialAt, looksLikeCredentialField } from './credentials.js'
import { isBinary } from './schema/assertions.js'

/** The top-level fields of a body that need more than their schema. */
export interface BodyFields {
  /** Those that hold bytes, or lists of them. */
  binary: string[]
  /** Those whose schema leaves it open whether they hold text or bytes. */
  untyped: Set<string>
  /** Those that may be credentials, with their descriptions. */
  suspects: { name: string; about: string }[]
}

/** Many operations may share one large body. */
const known = new WeakMap<object, BodyFields>()

export function bodyFields(context: Context, body: Node<unknown> | undefined): BodyFields {
  const { fields } = context.schemas
  const isOnlyReference = isReference(body?.value) && Object.keys(body.value).length === 1
  const key = body && fields.parts(body, [])[isOnlyReference ? 1 : 0]?.value
  let found = key && known.get(key)
  if (found) return found
  found = { binary: [], untyped: new Set(), suspects: [] }
  if (!body || !key) return found
  known.set(key, found)

  const partsOf = (schema: Node<unknown>): Node[] => fields.parts(schema, ['allOf', 'anyOf', 'oneOf'])
  const holdsBytes = (parts: Node[]): boolean => parts.some(({ value }) => isBinary(value))
  for (const [name, schema] of fields.properties(body)) {
    const parts = partsOf(schema)
    if (holdsBytes(parts) || parts.some((part) => part.value.items && holdsBytes(partsOf(at(part, 'items')))))
      found.binary.push(name)
    else if (
      parts.every(
        ({ value }) =>
          (value.type ?? 'string') === 'string' &&
          !(value.format ?? value.contentEncoding ?? value.enum ?? value.properties),
      )
    )
      found.untyped.add(name)
    const about = parts[0]?.value.description
    const suspect = { name, about: typeof about === 'string' ? about : '' }
    if (
      context.credentials.isDeclared(credentialAt('body', name)) ||
      looksLikeCredentialField(name, suspect.about, true)
    )
      found.suspects.push(suspect)
  }
  return found
}
