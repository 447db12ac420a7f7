import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { toLangChainTools } from '../../src/toolkit/langchain.js'
import { setUp } from '../toolkit/support.js'

const { createAgent, FakeToolCallingModel } = createRequire(new URL('../../.interop/langchain/', import.meta.url))(
  'langchain',
)

/** Runs LangChain's agent with a model that makes one of these calls a turn, and returns the tools' messages. */
async function run(toolkit, calls) {
  const toolCalls = [...calls.map(([name, args], index) => [{ name, args, id: `c${index}` }]), []]
  const agent = createAgent({ model: new FakeToolCallingModel({ toolCalls }), tools: toLangChainTools(toolkit) })
  const { messages } = await agent.invoke({ messages: [{ role: 'user', content: 'Go.' }] })
  return messages.filter(({ type }) => type === 'tool')
}

test("LangChain's agent runs allowed and approved calls, and the policy sees and explains the others", async () => {
  const outcomes = []
  const { api, toolkit } = await setUp(undefined, {
    approve: (decision) => decision.arguments.id === 1,
    onDecision: ({ decision }) => outcomes.push(decision.outcome),
  })
  const messages = await run(toolkit, [
    ['getOrder', { id: 7 }],
    ['getOrder', { id: 'seven' }],
    ['deleteOrder', { id: 2 }],
    ['deleteOrder', { id: 1 }],
  ])
  expect(messages).toMatchObject([
    { status: 'success', tool_call_id: 'c0', content: '{"ok":true,"status":200,"body":{"done":true}}' },
    { status: 'error', content: expect.stringMatching(/integer/) },
    { status: 'error', content: expect.stringMatching(/approval/) },
    { status: 'success' },
  ])
  expect(outcomes).toEqual(['allow', 'deny', 'needs-approval', 'needs-approval', 'allow'])
  expect(api.lines()).toEqual(['GET /v1/orders/7', 'DELETE /v1/orders/1'])
})

test("LangChain's agent searches, reads and calls in generic mode", async () => {
  const { api, toolkit } = await setUp(undefined, { mode: 'generic' })
  const messages = await run(toolkit, [
    ['search_operations', { query: 'create an order', limit: 1 }],
    ['describe_operation', { name: 'createOrder' }],
    ['POST', { endpoint: '/orders', body: { sku: 'a' } }],
  ])
  expect(messages.map(({ content }) => JSON.parse(content).body)).toMatchObject([
    { operations: [{ name: 'createOrder' }] },
    { callWith: 'POST' },
    { done: true },
  ])
  expect(api.seen).toMatchObject([{ method: 'POST', body: '{"sku":"a"}' }])
})
