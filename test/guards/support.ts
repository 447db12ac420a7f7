import { expect } from 'vitest'

/** A later guard often has the same code, so the reason says which one refused. */
export const denied = (code, reason) => ({
  outcome: 'deny',
  code,
  reasons: expect.arrayContaining([expect.stringContaining(reason)]),
})

export const ALLOWED = { outcome: 'allow' }
