import { isOutOfRange, isValidSignature } from './ed25519.js'
import { type Envelope, signedBytes } from './envelope.js'
import { VerificationError } from './errors.js'

type Keys = ReadonlyMap<string, Uint8Array>

/** The ids of the trusted keys that signed the envelope, of which there must be at least `threshold`. */
export function checkSignatures(envelope: Envelope, trusted: Keys, threshold: number): string[] {
  const message = signedBytes(envelope.payload)
  const unused = new Map(trusted)
  const signers: string[] = []
  for (const { keyId, bytes } of envelope.signatures) {
    const hintedFirst = [...unused].sort(([a], [b]) => Number(b === keyId) - Number(a === keyId))
    const [signer] = hintedFirst.find(([, key]) => isValidSignature(message, bytes, key)) ?? []
    if (signer === undefined) continue
    unused.delete(signer)
    signers.push(signer)
  }
  if (signers.length === 0) throw whyNoneIsValid(envelope, trusted)
  if (signers.length < threshold) {
    throw new VerificationError(
      'threshold-not-met',
      `The threshold is ${threshold} distinct trusted keys, and ${signers.length} of the ${trusted.size} trusted signed. Add a signature with \`toolseal sign --append\`.`,
    )
  }
  return signers
}

/** The unsigned key ids choose only the wording here: the answer is already no. */
function whyNoneIsValid({ signatures }: Envelope, trusted: Keys): VerificationError {
  if (signatures.some(({ bytes }) => isOutOfRange(bytes))) {
    return new VerificationError(
      'signature-out-of-range',
      "The signature's S value is out of range, which no Ed25519 signer writes: it was altered. Fetch the seal again.",
    )
  }
  const claimed = signatures.find(({ keyId }) => keyId !== undefined && trusted.has(keyId))
  if (claimed) {
    return new VerificationError(
      'signature-invalid',
      `The signature of trusted key ${claimed.keyId} does not match: the statement or the signature was changed after signing. Fetch the seal again.`,
    )
  }
  const named = signatures.map(({ keyId }) => keyId || 'no key id').join(', ')
  return new VerificationError(
    'key-untrusted',
    `No trusted key signed the seal. It names ${named}; trusted: ${[...trusted.keys()].join(', ')}. Have a trusted key sign it.`,
  )
}
