import type { EventCode } from '../base/codes.js'
import type { Decision, Policy } from '../policy/types.js'

export interface Metrics {
  countDecision(decision: Decision): void
  countEvent(code: EventCode): void
  /** In Prometheus's text format. */
  render(policy: Policy): string
}

/** No label holds a caller's text, so the number of series is bounded. */
export function createMetrics(): Metrics {
  const [decisions, events] = [new Map<string, number>(), new Map<string, number>()]
  const count = (series: Map<string, number>, labels: string): void =>
    void series.set(labels, (series.get(labels) ?? 0) + 1)
  return {
    countDecision: ({ outcome, code }) => count(decisions, `{outcome="${outcome}",code="${code}"}`),
    countEvent: (code) => count(events, `{code="${code}"}`),
    render({ manifest, digest, seal }) {
      const api = manifest.api.id.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')
      const inForce = `{api="${api}",digest="${digest}"}`
      const expiry = seal.expiresAt ? Date.parse(seal.expiresAt) / 1000 : '+Inf'
      return [
        metric('decisions_total', 'counter', 'Decisions answered.', [...decisions]),
        metric('events_total', 'counter', "Reloads, and faults of the gateway's parts.", [...events]),
        metric('manifest_serial', 'gauge', 'The serial of the manifest in force.', [[inForce, seal.serial]]),
        metric('manifest_expiry_timestamp_seconds', 'gauge', 'When its seal expires.', [['', expiry]]),
      ].join('\n')
    },
  }
}

function metric(name: string, type: string, help: string, series: [labels: string, value: number | '+Inf'][]): string {
  const samples = series.map(([labels, value]) => `toolseal_${name}${labels} ${value}\n`)
  return `# HELP toolseal_${name} ${help}\n# TYPE toolseal_${name} ${type}\n${samples.join('')}`
}
