import { type Dialect, USAGE_NAMES } from './dialects.js'
import { NotStrict } from './position.js'
import type { StrictSchema } from './transform.js'

type Attempt = StrictSchema | NotStrict

/** Shares out a provider's limits on one request's strict tools, first come, first served. */
export function createRequestBudget(dialect: Dialect | undefined): (attempt: Attempt) => Attempt {
  const limits = dialect?.requestLimits
  if (!limits) return (attempt) => attempt
  const left = { ...limits }
  return (attempt) => {
    if (attempt instanceof NotStrict) return attempt
    if (left.tools === 0) return new NotStrict(`a request takes at most ${limits.tools} strict tools`)
    const shared = ['optionalProperties', 'unions'] as const
    const spent = shared.find((name) => attempt.usage[name] > left[name])
    if (spent) return new NotStrict(`a request's strict tools may have ${limits[spent]} ${USAGE_NAMES[spent]} in all`)
    left.tools--
    for (const name of shared) left[name] -= attempt.usage[name]
    return attempt
  }
}
