import { expect, test } from 'vitest'
import { createMetrics } from '../../src/gateway/metrics.js'

const policy = (id, expiresAt) => ({ manifest: { api: { id } }, digest: 'ab', seal: { serial: 7, expiresAt } })

test("the counts are in Prometheus's text format, and a scrape does not reset them", () => {
  const metrics = createMetrics()
  for (const code of ['withheld', 'no-caller', 'withheld']) metrics.countDecision({ outcome: 'deny', code }, 'orders')
  metrics.countDecision({ outcome: 'deny', code: 'unknown-api' })
  metrics.render([policy('orders')])
  metrics.countEvent('reloaded', 'orders')
  expect(metrics.render([policy('orders', '2030-01-01T00:00:00.500Z')])).toBe(`\
# HELP toolseal_decisions_total Decisions answered.
# TYPE toolseal_decisions_total counter
toolseal_decisions_total{api="orders",outcome="deny",code="withheld"} 2
toolseal_decisions_total{api="orders",outcome="deny",code="no-caller"} 1
toolseal_decisions_total{outcome="deny",code="unknown-api"} 1

# HELP toolseal_observing Whether refused requests are let through.
# TYPE toolseal_observing gauge
toolseal_observing 0

# HELP toolseal_events_total Reloads, and faults of the gateway's parts.
# TYPE toolseal_events_total counter
toolseal_events_total{api="orders",code="reloaded"} 1

# HELP toolseal_manifest_serial The serial of the manifest in force.
# TYPE toolseal_manifest_serial gauge
toolseal_manifest_serial{api="orders",digest="ab"} 7

# HELP toolseal_manifest_expiry_timestamp_seconds When its seal expires.
# TYPE toolseal_manifest_expiry_timestamp_seconds gauge
toolseal_manifest_expiry_timestamp_seconds{api="orders"} 1893456000.5
`)
})

test("an API's id stays inside its label, and no expiry is infinity", () => {
  const text = createMetrics().render([policy('a"\\\nb'), policy('c')])
  expect(text).toContain(String.raw`{api="a\"\\\nb",digest="ab"} 7`)
  expect(text).toContain('toolseal_manifest_expiry_timestamp_seconds{api="c"} +Inf\n')
})
