import nacl from 'tweetnacl'
import { messageOf, ToolsealError } from '../base/errors.js'
import { refuseOption } from '../base/options.js'
import { isValidSignature, SIGNATURE_LENGTH } from '../verify/ed25519.js'
import { keyIdOf, parsePublicKeys } from '../verify/keys.js'
import { parsePrivateKey } from './keys.js'
import type { Signer, SignOptions } from './types.js'

interface Signature {
  keyId: string
  bytes: Uint8Array
}

export async function signMessage(message: Uint8Array, { key, signer }: SignOptions): Promise<Signature> {
  if (signer && key === undefined) return askSigner(message, signer)
  if (signer || key === undefined) refuseOption('Give exactly one of `key` and `signer`.')
  const secretKey = parsePrivateKey(key)
  return { keyId: await keyIdOf(secretKey.subarray(32)), bytes: nacl.sign.detached(message, secretKey) }
}

/** A wrong key or algorithm in a KMS must fail here, not in a deploy. */
async function askSigner(message: Uint8Array, signer: Signer): Promise<Signature> {
  const [publicKey, another] = parsePublicKeys(signer.publicKey)
  if (!publicKey || another) throw new ToolsealError('public-key-invalid', 'A signer has exactly one public key.')
  let bytes: Uint8Array
  try {
    bytes = await signer.sign(message.slice())
  } catch (cause) {
    throw Object.assign(new ToolsealError('signer-failed', `The signer failed: ${messageOf(cause)}`), { cause })
  }
  if (!(bytes instanceof Uint8Array) || bytes.length !== SIGNATURE_LENGTH) {
    const advice = `The signer must return the ${SIGNATURE_LENGTH} bytes of an Ed25519 signature, as a Uint8Array.`
    throw new ToolsealError('signer-wrong', advice)
  }
  if (!isValidSignature(message, bytes, publicKey)) {
    const advice = "The signer's signature does not match its public key. It must sign the message itself, not a hash."
    throw new ToolsealError('signer-wrong', advice)
  }
  return { keyId: await keyIdOf(publicKey), bytes }
}
