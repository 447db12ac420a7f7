import { REDACTED } from '../policy/secrets/mask.js'
import type { Decision } from '../policy/types.js'
import type { HostDecision } from './types.js'

export interface ObserveOptions {
  /** Let through what the policy would refuse, and record it. For a rollout: nothing is protected meanwhile. */
  observe?: boolean
}

export function observingNotice(hasLog: boolean): string {
  const notice =
    'The policy is NOT enforced: any caller with a token can do all that the API allows, with no grant or approval.'
  return hasLog ? notice : `${notice} There is no audit log, so nothing is kept for \`toolseal learn\`.`
}

/** What cannot be read or decided, and what a mask depends on. */
const ALWAYS_REFUSED: Decision['code'][] = [
  'no-caller',
  'seal-expired',
  'invalid-url',
  'method-override',
  'limit-exceeded',
  'not-evaluated',
  'mask-unavailable',
  'masked-value',
]

export function isObservable({ outcome, code }: Decision): boolean {
  return outcome !== 'allow' && !ALWAYS_REFUSED.includes(code)
}

/** Whether a recorded decision lets its request go on to the API. */
export function goesOn({ outcome, observed }: HostDecision): boolean {
  return outcome === 'allow' || observed === true
}

/** The policy may have stopped before it looked for a mask that is written back, which would destroy the secret. */
export function mayWriteMaskBack(method: string, ...texts: string[]): boolean {
  const spellings = [REDACTED, encodeURIComponent(REDACTED)]
  return method !== 'GET' && texts.some((text) => spellings.some((mask) => text.includes(mask)))
}
