import optionsSchema from '../../schemas/options/SignOptions.json' with { type: 'json' }
import { checkOptions } from '../base/options.js'
import type { Manifest } from '../manifest/types.js'
import { sealBytes } from './seal.js'
import type { SignOptions } from './types.js'

/**
 * Seals a manifest, and returns the text of its `.sig` file. Bytes must be a valid manifest in canonical form; a
 * value is sealed as its canonical bytes.
 *
 * @example
 * const seal = await signManifest(bytes, { key: privateKeyPem, expires: '30d' })
 */
export async function signManifest(manifest: Uint8Array | Manifest, options: SignOptions): Promise<string> {
  checkOptions(options, optionsSchema)
  const { checkSignable } = await import('./signable.js')
  const { bytes, api } = checkSignable(manifest)
  return (await sealBytes(bytes, api, options ?? {})).text
}
