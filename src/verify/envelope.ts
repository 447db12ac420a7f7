import { isObject } from '../base/json.js'
import { fromBase64 } from './base64.js'
import { VerificationError } from './errors.js'
import { textOf } from './pem.js'

export const PAYLOAD_TYPE = 'application/vnd.in-toto+json'
export const MOST_SIGNATURES = 16
const LARGEST_SEAL = 65_536

/** A seal with its base64 decoded. Nothing in it is trusted yet. */
export interface Envelope {
  payload: Uint8Array
  signatures: { keyId?: string; bytes: Uint8Array }[]
}

/** DSSE's pre-authentication encoding: the bytes that are signed. */
export function signedBytes(payload: Uint8Array, type = PAYLOAD_TYPE): Uint8Array {
  const header = new TextEncoder().encode(`DSSEv1 ${type.length} ${type} ${payload.length} `)
  return Uint8Array.from([...header, ...payload])
}

export function parseEnvelope(seal: string | Uint8Array | undefined): Envelope {
  if (!seal?.length) {
    throw new VerificationError('seal-missing', 'The manifest has no seal. Make one with `toolseal sign`.')
  }
  if (seal.length > LARGEST_SEAL) malformed(`it is larger than ${LARGEST_SEAL} bytes`)
  const { payloadType, payload, signatures } = parseObject(seal) ?? malformed('it is not a JSON object in UTF-8')
  if (typeof payloadType !== 'string') malformed('it has no `payloadType`')
  if (payloadType !== PAYLOAD_TYPE) {
    const message = `The seal's payload type is "${payloadType}", not "${PAYLOAD_TYPE}". Use the seal from \`toolseal sign\`.`
    throw new VerificationError('payload-type-wrong', message)
  }
  if (!Array.isArray(signatures) || signatures.length === 0) malformed('it has no signatures')
  if (signatures.length > MOST_SIGNATURES) malformed(`it has more than ${MOST_SIGNATURES} signatures`)
  return {
    payload: decode(payload, 'payload'),
    signatures: signatures.map((entry) => ({
      keyId: typeof entry?.keyid === 'string' ? entry.keyid : undefined,
      bytes: decode(entry?.sig, 'sig'),
    })),
  }
}

export function parseObject(json: string | Uint8Array): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(textOf(json))
    return isObject(value) ? value : undefined
  } catch {
    return undefined
  }
}

function decode(value: unknown, field: string): Uint8Array {
  return (typeof value === 'string' ? fromBase64(value) : undefined) ?? malformed(`\`${field}\` is not base64`)
}

function malformed(cause: string): never {
  throw new VerificationError(
    'seal-malformed',
    `The seal is not a DSSE envelope: ${cause}. Fetch it again, or sign again.`,
  )
}
