import optionsSchema from '../../schemas/options/VerifyOptions.json' with { type: 'json' }
import { sha256 } from '../base/digest.js'
import { checkOptions, refuseOption } from '../base/options.js'
import { parseEnvelope } from './envelope.js'
import { VerificationError } from './errors.js'
import { trustedKeys } from './keys.js'
import { checkSignatures } from './signatures.js'
import { parseStatement } from './statement.js'
import type { SealClaims, VerifiedSeal, VerifyOptions } from './types.js'

/**
 * Checks that trusted keys sealed exactly these bytes, or throws. It never parses the manifest, and reads the
 * statement only once its signatures hold.
 *
 * @example
 * const { api, serial } = await verifyManifest(manifestBytes, sealText, { trust: [publicKeyPem], api: 'orders' })
 */
export async function verifyManifest(
  manifest: Uint8Array,
  seal: Uint8Array | string | undefined,
  options: VerifyOptions,
): Promise<VerifiedSeal> {
  checkOptions(options, optionsSchema)
  const { trust, threshold = 1, minSerial = 0, api, now = Date.now() } = options ?? {}
  checkBytes(manifest, seal)
  // Every comparison with NaN is false, so an invalid date would never expire.
  if (!(Number(now) > 0)) refuseOption('`now` must be a Date, or milliseconds since 1970.')
  const trusted = await trustedKeys(trust)
  const envelope = parseEnvelope(seal)
  // A large manifest is hashed on another thread while this one checks the signatures.
  const hashing = sha256(manifest)
  const keyIds = checkSignatures(envelope, trusted, threshold)
  const { digest, claims } = parseStatement(envelope.payload)
  checkDigest(digest, await hashing)
  checkApi(claims, api)
  checkSerial(claims, minSerial)
  checkExpiry(claims, Number(now))
  return { ...claims, digest, keyIds }
}

function checkBytes(manifest: unknown, seal: unknown): void {
  if (!ArrayBuffer.isView(manifest))
    refuseOption("Give the manifest's bytes, as a Uint8Array: they are what is signed.")
  if (seal && typeof seal !== 'string' && !ArrayBuffer.isView(seal))
    refuseOption("Give the seal's text, or a Uint8Array.")
}

function checkDigest(sealed: string, actual: string): void {
  if (sealed === actual) return
  throw new VerificationError(
    'manifest-changed',
    `The manifest is not the one that was sealed: its SHA-256 is ${actual}, and the seal is for ${sealed}. Restore its exact bytes, or review it and sign again.`,
  )
}

function checkApi({ api }: SealClaims, expected: string | undefined): void {
  if (expected === undefined || api === expected) return
  throw new VerificationError(
    'api-mismatch',
    `The seal is for the API "${api}", not "${expected}". Deploy the right manifest.`,
  )
}

function checkSerial({ serial }: SealClaims, minSerial: number): void {
  if (serial >= minSerial) return
  throw new VerificationError(
    'serial-too-low',
    `The seal's serial is ${serial}, below the minimum of ${minSerial}: this is an older release. Deploy a newer one, or sign this one again to roll back on purpose.`,
  )
}

export function checkExpiry({ expiresAt }: SealClaims, now: number): void {
  if (expiresAt === undefined || now < Date.parse(expiresAt)) return
  throw new VerificationError('seal-expired', `The seal expired at ${expiresAt}. Sign the manifest again.`)
}
