import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { createToolkit } from '../../src/toolkit/index.js'
import { policyFor } from '../support/policy.js'
import { admin, startApi } from '../toolkit/support.js'

const github = new URL(
  '../../.interop/github/node_modules/@octokit/openapi/generated/api.github.com.json',
  import.meta.url,
)

const sample = (schema) => schema.enum?.[0] ?? (schema.type === 'integer' ? 7 : 'a b,é')

test("GitHub's operations send the same request, called by name or through a generic tool", async () => {
  const policy = await policyFor(fileURLToPath(github), { skipInvalid: true })
  const api = await startApi()
  const options = { baseUrl: `${api.url}/api/v3`, caller: admin, approve: () => true }
  const [typed, generic] = ['typed', 'generic'].map((mode) => createToolkit(policy, { ...options, mode }))
  let compared = 0
  for (const { name, inputSchema, http } of policy.manifest.tools) {
    const args = Object.fromEntries(
      (inputSchema.required ?? []).map((key) => [key, sample(inputSchema.properties[key])]),
    )
    // These simple values do not fit a required body.
    if (!(await typed.call(name, args)).ok) continue
    const sent = api.seen.at(-1)
    const result = await generic.call(http.method, { endpoint: sent.url.slice('/api/v3'.length), body: args.body })
    expect([result.tool, result.notes, api.seen.at(-1)]).toEqual([name, [], sent])
    compared++
  }
  expect(compared).toBeGreaterThan(700)
  expect(api.seen).toHaveLength(compared * 2)
})
