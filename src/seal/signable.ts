import { Ajv2020 } from 'ajv/dist/2020.js'
import manifestSchema from '../../schemas/manifest.schema.json' with { type: 'json' }
import { canonicalBytes } from '../base/canonical.js'
import { messageOf, ToolsealError } from '../base/errors.js'
import { parseManifest } from '../manifest/read.js'
import type { Manifest } from '../manifest/types.js'

const isManifest = new Ajv2020({ allowUnionTypes: true, validateSchema: false }).compile(manifestSchema)

/** Refuses to let a key vouch for anything but a valid manifest, in the one form that has a single reading. */
export function checkSignable(source: Uint8Array | Manifest, file?: string): { bytes: Uint8Array; api: string } {
  const isBytes = source instanceof Uint8Array
  const manifest = isBytes ? parseManifest(source, file) : source
  const { api } = manifest ?? {}
  if (!isManifest(manifest)) {
    const { instancePath: pointer, message, params } = isManifest.errors?.[0] ?? {}
    const detail = params?.additionalProperty === undefined ? '' : ` ("${params.additionalProperty}")`
    const advice = `This is not a valid manifest: ${pointer || 'it'} ${message}${detail}. Make one with \`toolseal build\`.`
    throw new ToolsealError('manifest-invalid', advice, { file, pointer })
  }
  const bytes = canonicalForm(manifest, file)
  if (isBytes && Buffer.compare(bytes, source) !== 0) {
    throw new ToolsealError(
      'manifest-not-canonical',
      'The manifest is not in canonical form (RFC 8785): it was edited or reformatted, if only by a final newline. Build it again.',
      { file },
    )
  }
  return { bytes, api: api.id }
}

function canonicalForm(manifest: unknown, file?: string): Uint8Array {
  try {
    return canonicalBytes(manifest)
  } catch (error) {
    const message = `The manifest has no canonical form: ${messageOf(error)}. Build it again.`
    throw new ToolsealError('manifest-not-canonical', message, { file })
  }
}
