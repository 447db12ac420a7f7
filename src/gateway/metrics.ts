import { Counter, Gauge, Registry } from 'prom-client'
import type { EventCode } from '../base/codes.js'
import type { Decision, Policy } from '../policy/types.js'

export interface Metrics {
  countDecision(decision: Decision): void
  countEvent(code: EventCode): void
  render(policy: Policy): Promise<string>
}

/** No label holds a caller's text, so the number of series is bounded. */
export function createMetrics(): Metrics {
  const registry = new Registry()
  const named = (name: string, help: string, ...labelNames: string[]) => {
    return { name: `toolseal_${name}`, help, labelNames, registers: [registry] }
  }
  const decisions = new Counter(named('decisions_total', 'Decisions answered.', 'outcome', 'code'))
  const events = new Counter(named('events_total', "Reloads, and faults of the gateway's parts.", 'code'))
  const manifest = new Gauge(named('manifest_serial', 'The serial of the manifest in force.', 'api', 'digest'))
  const expiry = new Gauge(named('manifest_expiry_timestamp_seconds', 'When its seal expires.'))
  // Decisions are tallied here and handed over at a scrape, since a labelled `inc` is slow for every request.
  const tally: Record<Decision['outcome'], Map<string, number>> = {
    allow: new Map(),
    deny: new Map(),
    'needs-approval': new Map(),
  }
  return {
    countDecision({ outcome, code }) {
      tally[outcome].set(code, (tally[outcome].get(code) ?? 0) + 1)
    },
    countEvent: (code) => events.inc({ code }),
    render({ manifest: { api }, digest, seal }) {
      for (const [outcome, counts] of Object.entries(tally)) {
        for (const [code, count] of counts) decisions.inc({ outcome, code }, count)
        counts.clear()
      }
      manifest.reset()
      manifest.set({ api: api.id, digest }, seal.serial)
      expiry.set(seal.expiresAt ? Date.parse(seal.expiresAt) / 1000 : Number.POSITIVE_INFINITY)
      return registry.metrics()
    },
  }
}
