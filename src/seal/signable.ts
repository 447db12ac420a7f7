import { canonicalBytes } from '../base/canonical.js'
import { messageOf, ToolsealError } from '../base/errors.js'
import { parseAsWritten, upgradeManifest } from '../manifest/read.js'
import type { Manifest } from '../manifest/types.js'
import { validateManifest } from '../manifest/validate.js'

/** Refuses to let a key vouch for anything but a valid manifest, in the one form that has a single reading. */
export function checkSignable(source: Uint8Array | Manifest, file?: string): { bytes: Uint8Array; api: string } {
  const isBytes = source instanceof Uint8Array
  const manifest = isBytes ? parseAsWritten(source, file) : source
  validateManifest(upgradeManifest(manifest), file)
  const bytes = canonicalForm(manifest, file)
  if (isBytes && Buffer.compare(bytes, source) !== 0) {
    throw new ToolsealError(
      'manifest-not-canonical',
      'The manifest is not in canonical form (RFC 8785): it was edited or reformatted, if only by a final newline. Build it again.',
      { file },
    )
  }
  return { bytes, api: manifest.api.id }
}

function canonicalForm(manifest: unknown, file?: string): Uint8Array {
  try {
    return canonicalBytes(manifest)
  } catch (error) {
    const message = `The manifest has no canonical form: ${messageOf(error)}. Build it again.`
    throw new ToolsealError('manifest-not-canonical', message, { file })
  }
}
