import { isObject } from '../base/json.js'
import { parseObject } from './envelope.js'
import { VerificationError } from './errors.js'
import type { SealClaims } from './types.js'

export const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1'
export const PREDICATE_TYPE = 'urn:toolseal:seal:v1'

const UTC_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/

export function isSerial(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0
}

export function isUtcTime(value: unknown): value is string {
  return typeof value === 'string' && UTC_TIME.test(value) && !Number.isNaN(Date.parse(value))
}

/** The manifest digest and the claims of an in-toto statement. */
export function parseStatement(payload: Uint8Array): { digest: string; claims: SealClaims } {
  const { _type, subject, predicateType, predicate } = parseObject(payload) ?? malformed('it is not a JSON object')
  if (_type !== STATEMENT_TYPE) malformed(`its \`_type\` is not "${STATEMENT_TYPE}"`)
  if (predicateType !== PREDICATE_TYPE) {
    const message = `The statement's predicate type is ${JSON.stringify(predicateType)}, not "${PREDICATE_TYPE}": it attests something else. Use the seal from \`toolseal sign\`.`
    throw new VerificationError('predicate-type-wrong', message)
  }
  const digest: unknown = Array.isArray(subject) && subject.length === 1 && subject[0]?.digest?.sha256
  if (typeof digest !== 'string') malformed('it needs exactly one subject, with a SHA-256 digest')
  return { digest, claims: parseClaims(predicate) }
}

function parseClaims(predicate: unknown): SealClaims {
  if (!isObject(predicate)) malformed('it has no predicate')
  const { api, issuedAt, serial, expiresAt, ...others } = predicate
  // A claim that is not understood may be a restriction.
  for (const name of Object.keys(others)) malformed(`this version does not know the claim "${name}"`)
  if (typeof api !== 'string') malformed('`api` is not text')
  if (!isUtcTime(issuedAt)) malformed('`issuedAt` is not a time in UTC')
  if (!isSerial(serial)) malformed('`serial` is not a whole number')
  if (expiresAt === undefined) return { api, issuedAt, serial }
  if (!isUtcTime(expiresAt)) malformed('`expiresAt` is not a time in UTC')
  return { api, issuedAt, serial, expiresAt }
}

function malformed(cause: string): never {
  const message = `The seal's statement cannot be read: ${cause}. Sign again with \`toolseal sign\`.`
  throw new VerificationError('statement-malformed', message)
}
