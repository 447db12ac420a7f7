import type { EventCode } from '../base/codes.js'
import { getOrCreate } from '../base/maps.js'
import type { HostDecision } from '../pipeline/types.js'
import type { Policy } from '../policy/types.js'

export interface Metrics {
  countDecision(decision: HostDecision, api?: string): void
  countEvent(code: EventCode, api?: string): void
  /** In Prometheus's text format. */
  render(policies: Policy[]): string
}

type Labels = Record<string, string | undefined>
type Counter = { labels: Labels; value: number }
type Series = [labels: string, value: number | '+Inf'][]

/** No label holds a caller's text, so the number of series is bounded. */
export function createMetrics(isObserving = false): Metrics {
  const [decisions, events] = [new Map<string, Counter>(), new Map<string, Counter>()]
  const count = (counters: Map<string, Counter>, labels: Labels): void =>
    void getOrCreate(counters, Object.values(labels).join(), () => ({ labels, value: 0 })).value++
  const seriesOf = (counters: Map<string, Counter>): Series =>
    Array.from(counters.values(), ({ labels, value }) => [labelsOf(labels), value])
  return {
    countDecision: ({ outcome, code, observed }, api) =>
      count(decisions, { api, outcome, code, observed: observed && 'true' }),
    countEvent: (code, api) => count(events, { api, code }),
    render(policies) {
      const serials: Series = policies.map(({ manifest, digest, seal }) => [
        labelsOf({ api: manifest.api.id, digest }),
        seal.serial,
      ])
      const expiries: Series = policies.map(({ manifest, seal }) => [
        labelsOf({ api: manifest.api.id }),
        seal.expiresAt ? Date.parse(seal.expiresAt) / 1000 : '+Inf',
      ])
      return [
        metric('decisions_total', 'counter', 'Decisions answered.', seriesOf(decisions)),
        metric('observing', 'gauge', 'Whether refused requests are let through.', [['', Number(isObserving)]]),
        metric('events_total', 'counter', "Reloads, and faults of the gateway's parts.", seriesOf(events)),
        metric('manifest_serial', 'gauge', 'The serial of the manifest in force.', serials),
        metric('manifest_expiry_timestamp_seconds', 'gauge', 'When its seal expires.', expiries),
      ].join('\n')
    },
  }
}

function labelsOf(labels: Labels): string {
  const pairs = Object.entries(labels).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}="${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`,
  )
  return `{${pairs.join()}}`
}

function metric(name: string, type: string, help: string, series: Series): string {
  const samples = series.map(([labels, value]) => `toolseal_${name}${labels} ${value}\n`)
  return `# HELP toolseal_${name} ${help}\n# TYPE toolseal_${name} ${type}\n${samples.join('')}`
}
