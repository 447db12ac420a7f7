import { createPrivateKey, generateKeyPairSync, type JsonWebKey } from 'node:crypto'
import { ToolsealError } from '../base/errors.js'
import { keyIdOf, parsePublicKeys } from '../verify/keys.js'
import { pemBlocks } from '../verify/pem.js'
import type { Pem } from '../verify/types.js'
import type { KeyPair } from './types.js'

const HOW_TO_MAKE = 'Make one with `toolseal keygen` or `openssl genpkey -algorithm ed25519`.'

/** A new Ed25519 key pair, in the PEM that OpenSSL writes. */
export async function generateKeyPair(): Promise<KeyPair> {
  const pair = generateKeyPairSync('ed25519', {
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  })
  return { ...pair, keyId: await keyIdOf(parsePublicKeys(pair.publicKey)[0] as Uint8Array) }
}

/**
 * The 32-byte seed and then the public key, as tweetnacl takes them. OpenSSL derives the public key, which saves a
 * slow curve operation. `source` names the key in an error, and no error quotes the key.
 */
export function parsePrivateKey(pem: Pem, source?: string): Uint8Array {
  const refuse = (cause: string): never => {
    throw new ToolsealError('private-key-invalid', cause, { file: source })
  }
  const blocks = typeof pem === 'string' || ArrayBuffer.isView(pem) ? pemBlocks(pem) : []
  const [block, another] = blocks.filter(({ label }) => label.endsWith('PRIVATE KEY'))
  if (another) refuse('There is more than one private key here. Give only the one to sign with.')
  if (!block && blocks.length > 0) refuse('This is a public key or certificate. Signing needs the private key.')
  if (!block) return refuse(`The signing key is not PEM text in UTF-8, from BEGIN line to END line. ${HOW_TO_MAKE}`)
  if (block.label.startsWith('ENCRYPTED')) refuse('The signing key is encrypted. Decrypt it with `openssl pkey`.')
  const { crv, d, x } = (block.der && toJwk(block.der)) ?? {}
  if (crv !== 'Ed25519' || !d || !x) return refuse(`This is not an Ed25519 private key in PKCS #8. ${HOW_TO_MAKE}`)
  return Uint8Array.from([...Buffer.from(d, 'base64url'), ...Buffer.from(x, 'base64url')])
}

function toJwk(der: Uint8Array): JsonWebKey | undefined {
  try {
    return createPrivateKey({ key: Buffer.from(der), format: 'der', type: 'pkcs8' }).export({ format: 'jwk' })
  } catch {
    return undefined
  }
}
