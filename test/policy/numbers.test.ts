import { expect, test } from 'vitest'
import { describeApi } from '../support/describe.js'
import { policyFor } from '../support/policy.js'

const post = {
  parameters: [{ name: 'n', in: 'query', schema: { type: 'number' } }],
  requestBody: { content: { 'application/json': { schema: {} } } },
}

test.each([
  ['1.000000000000000001', 'deny'],
  ['0.10000000000000001', 'allow'],
  ['1.500000000000000000000', 'allow'],
  ['0.000000000000000000012', 'allow'],
])('a request with the number %s is never rounded: %s', async (number, outcome) => {
  const policy = await policyFor(describeApi({ '/x': { post } }))
  const decide = (request) =>
    policy.decideRequest({ method: 'POST', url: '/x', ...request }, { id: 'agent', grants: ['*'] }).outcome
  const headers = { 'content-type': 'application/json' }
  expect([decide({ url: `/x?n=${number}` }), decide({ headers, body: `{"a\\"": ${number}}` })]).toEqual([
    outcome,
    outcome,
  ])
  expect(decide({ headers, body: `{"a": "\\" ${number}"}` })).toBe('allow')
})
