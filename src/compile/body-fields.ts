import { compareText } from '../base/json.js'
import type { Credential } from '../manifest/types.js'
import { at, isReference, type Node } from '../openapi/node.js'
import type { Content } from '../openapi/types.js'
import type { Context } from './context.js'
import { credentialAt, looksLikeCredentialField, mayBeCredentialField } from './credentials.js'
import { encodingOf } from './media-types.js'
import { isBinary } from './schema/assertions.js'
import { COMPOSITION } from './schema/fields.js'

// The top-level fields of a body that need more than their schema.

/** Many operations may share one large body, so its fields are searched once. */
const suspectsOf = new WeakMap<object, [string, Node<unknown>][]>()

export function credentialFields(
  { schemas: { fields }, credentials }: Context,
  body: Node<unknown>,
  isForm: boolean,
): Credential[] {
  const isOnlyReference = isReference(body.value) && Object.keys(body.value).length === 1
  const shared = fields.parts(body)[isOnlyReference ? 1 : 0]?.value
  if (!shared) return []
  const isDeclared = (name: string): boolean => credentials.isDeclared(credentialAt('body', name))
  const suspects =
    suspectsOf.get(shared) ?? fields.properties(body, (name) => mayBeCredentialField(name) || isDeclared(name))
  suspectsOf.set(shared, suspects)
  const names = suspects.flatMap(([name, schema]) => {
    const about = at(schema, 'description').value
    return isDeclared(name) || looksLikeCredentialField(name, typeof about === 'string' ? about : '', isForm)
      ? [name]
      : []
  })
  return [...new Set(names)].sort(compareText).map((name) => credentialAt('body', name))
}

/** The file parts of a multipart body: those that hold bytes by their schema, and those that only their encoding or name shows. */
export interface FileFields {
  declared: string[]
  implied: string[]
}

export function fileFields({ schemas: { fields }, size }: Context, { schema: body, encoding }: Content): FileFields {
  const files: FileFields = { declared: [], implied: [] }
  const partsOf = (schema: Node<unknown>): Node[] => fields.parts(schema, COMPOSITION)
  const holdsBytes = (parts: Node[]): boolean => parts.some(({ value }) => isBinary(value))
  const mayHoldBytes = ({ value }: Node): boolean =>
    (value.type ?? 'string') === 'string' && !(value.format ?? value.contentEncoding ?? value.enum ?? value.properties)
  for (const [name, schema] of body ? fields.properties(body, () => true) : []) {
    size.countSchemas(1)
    const parts = partsOf(schema)
    const contentType = encoding && at(at(encoding, name), 'contentType').value
    // Some generators lose `format: binary`, and a part named `file` is still one.
    const isSaid =
      typeof contentType === 'string'
        ? encodingOf(contentType.split(',')[0] ?? '', 'string') === 'binary'
        : name === 'file'
    if (holdsBytes(parts) || parts.some((part) => part.value.items && holdsBytes(partsOf(at(part, 'items')))))
      files.declared.push(name)
    else if (isSaid && parts.every(mayHoldBytes)) files.implied.push(name)
  }
  return files
}
