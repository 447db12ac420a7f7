import { Counter, Gauge, Registry } from 'prom-client'
import type { Decision, Policy } from '../policy/types.js'

export interface Metrics {
  countDecision(decision: Decision): void
  countEvent(code: string): void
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
  return {
    countDecision: ({ outcome, code }) => decisions.inc({ outcome, code }),
    countEvent: (code) => events.inc({ code }),
    render({ manifest: { api }, digest, seal }) {
      manifest.reset()
      manifest.set({ api: api.id, digest }, seal.serial)
      expiry.set(seal.expiresAt ? Date.parse(seal.expiresAt) / 1000 : Number.POSITIVE_INFINITY)
      return registry.metrics()
    },
  }
}
