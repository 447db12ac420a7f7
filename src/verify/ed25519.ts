import nacl from 'tweetnacl'

export const SIGNATURE_LENGTH = 64

// RFC 8032, section 5.1.
const FIELD_PRIME = 2n ** 255n - 19n
const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n
const ORDER_8_Y = 2707385501144840649318225287225658788936804267575313519463743609750303402022n
const SMALL_ORDER_Y = [0n, 1n, FIELD_PRIME - 1n, ORDER_8_Y, FIELD_PRIME - ORDER_8_Y]

function littleEndian(bytes: Uint8Array): bigint {
  return bytes.reduceRight((number, byte) => (number << 8n) | BigInt(byte), 0n)
}

/** Anyone can sign for a point of small order, and an unreduced coordinate would give one key two ids. */
export function isWeakKey(publicKey: Uint8Array): boolean {
  const y = BigInt.asUintN(255, littleEndian(publicKey))
  return y >= FIELD_PRIME || SMALL_ORDER_Y.includes(y)
}

/** RFC 8032, section 5.1.7, refuses these. tweetnacl does not, so anyone could make a second signature from a first. */
export function isOutOfRange(signature: Uint8Array): boolean {
  return signature.length === SIGNATURE_LENGTH && littleEndian(signature.subarray(32)) >= GROUP_ORDER
}

export function isValidSignature(message: Uint8Array, signature: Uint8Array, publicKey: Uint8Array): boolean {
  if (signature.length !== SIGNATURE_LENGTH || isOutOfRange(signature)) return false
  return nacl.sign.detached.verify(message, signature, publicKey)
}
