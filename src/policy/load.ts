import optionsSchema from '../../schemas/options/LoadPolicyOptions.json' with { type: 'json' }
import { checkOptions, refuseOption } from '../base/options.js'
import { parseManifest } from '../manifest/read.js'
import { type VerifyFileOptions, verifyManifestFile } from '../verify/files.js'
import { createPolicy } from './policy.js'
import { ToolIndex } from './tool-index.js'
import type { Policy } from './types.js'

export interface LoadPolicyOptions extends Omit<VerifyFileOptions, 'now'> {
  /** Replaces every server of the manifest, base path included. */
  baseUrl?: string
  /** Your word that every response goes through `policy.mask`. Without it, a tool that returns a secret needs a grant. */
  masking?: boolean
  /** The time to check the seal's expiry against, at loading and at each decision. Default: the clock. @checkedOnUse */
  now?: Date | number | (() => Date | number)
}

/**
 * Verifies a manifest, given as a path or as bytes, and gives its policy. It throws if verification fails.
 *
 * @example
 * const policy = await loadPolicy('manifest.json', { trust: ['keys/signing.pub'] })
 * policy.decideCall({ tool: 'getOrder', arguments: { orderId: '7' } }, { id: 'agent-7' })
 */
export async function loadPolicy(manifest: string | Uint8Array, options: LoadPolicyOptions): Promise<Policy> {
  return (await loadSignedPolicy(manifest, options)).policy
}

/** `loadPolicy`, with the ids of the trusted keys that signed. */
export async function loadSignedPolicy(
  manifest: string | Uint8Array,
  options: LoadPolicyOptions,
): Promise<{ policy: Policy; keyIds: string[] }> {
  checkOptions(options, optionsSchema)
  if (typeof manifest !== 'string' && !ArrayBuffer.isView(manifest))
    refuseOption("Give the manifest's path, as a string, or its bytes, as a Uint8Array: they are what is signed.")
  const { baseUrl, masking = false, now: clock = () => Date.now(), ...trust } = { ...options }
  const now = (): number => Number(typeof clock === 'function' ? clock() : clock)
  const { bytes, seal } = await verifyManifestFile(manifest, { ...trust, now: now() })
  const tools = new ToolIndex(parseManifest(bytes, typeof manifest === 'string' ? manifest : undefined))
  const { digest, serial, issuedAt, expiresAt, keyIds } = seal
  const claims = { serial, issuedAt, ...(expiresAt && { expiresAt }) }
  return { policy: createPolicy({ tools, digest, seal: claims, now, masking }, baseUrl), keyIds }
}
