import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { approve, deploy, overHttp, REVISIONS, said, startHttp, tokenFor, YES } from './harness.js'

const grants = ['*']

describe.each(REVISIONS)('over HTTP, in revision %s', (revision) => {
  it("does not take the client's word", async () => {
    const site = await deploy()
    const token = await tokenFor({ id: 'agent', grants })
    const { call, questions } = await overHttp(await startHttp(site), revision, { token, answer: () => YES })
    expect(said(await call('deleteOrder', { id: '7' })).code).toBe('approvals-not-configured')
    expect([questions, site.api.requests]).toEqual([[], []])
  })

  it('takes a signed approval once, for its own call and caller', async () => {
    const site = await deploy()
    const service = await startHttp(site, { approvalKeys: site.approvalKeys, audit: site.audit })
    const connect = async (id, headers?) =>
      overHttp(service, revision, { token: await tokenFor({ id, grants }), headers })
    const [agent, other] = [await connect('agent'), await connect('other')]
    const refusal = await agent.call('deleteOrder', { id: '7' })
    expect(refusal.content[0].text).toContain(refusal._meta['toolseal/challenge'])
    const signed = { 'toolseal/approval': await approve(refusal) }

    expect(said(await agent.call('deleteOrder', { id: '8', ...signed })).code).toBe('approval-mismatch')
    expect(said(await other.call('deleteOrder', { id: '7', ...signed })).code).toBe('approval-mismatch')
    const raced = await Promise.all([1, 2].map(() => agent.call('deleteOrder', { id: '7' }, { _meta: signed })))
    expect(raced.map((result) => said(result).code ?? 'ok').sort()).toEqual(['approval-used', 'ok'])
    expect(site.api.lines()).toEqual(['DELETE /orders/7'])
    expect(site.decisions()).toHaveLength(5)

    const withHeader = await connect('agent', { 'toolseal-approval': await approve(refusal) })
    expect(said(await withHeader.call('deleteOrder', { id: '7' })).ok).toBe(true)
    expect(site.api.requests[1].headers).not.toHaveProperty('toolseal-approval')
  })
})

describe("an answer from the client's user", () => {
  async function start(options = {}) {
    const site = await deploy()
    const service = await startHttp(site, { clientApprovals: true, ...options })
    /** A request as the client would send it, with whatever answer the test chooses. */
    async function send(params, id = 'agent') {
      const _meta = {
        'io.modelcontextprotocol/protocolVersion': REVISIONS[0],
        'io.modelcontextprotocol/clientCapabilities': { elicitation: { form: {} } },
      }
      const call = { name: 'deleteOrder', arguments: { id: '7' }, _meta, ...params }
      const response = await fetch(service.url, {
        method: 'POST',
        headers: {
          ...{ 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
          ...{ 'mcp-protocol-version': REVISIONS[0], 'mcp-method': 'tools/call', 'mcp-name': call.name },
          authorization: `Bearer ${await tokenFor({ id, grants })}`,
        },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: call }),
      })
      return (await response.json()).result
    }
    const yesTo = async (params = {}) => ({
      requestState: (await send(params)).requestState,
      inputResponses: { approval: YES },
    })
    return { api: site.api, send, yesTo }
  }

  it('counts once', async () => {
    const { api, send, yesTo } = await start()
    const yes = await yesTo()
    expect(said(await send(yes)).ok).toBe(true)
    expect((await send(yes)).resultType).toBe('input_required')
    expect(api.lines()).toEqual(['DELETE /orders/7'])
  })

  it('does not count without a question, for another call or caller, or when late', async () => {
    const { api, send, yesTo } = await start()
    const results = [
      await send({ inputResponses: { approval: YES } }),
      await send({ inputResponses: { approval: YES }, requestState: 'made-up' }),
      await send({ ...(await yesTo()), arguments: { id: '8' } }),
      await send(await yesTo(), 'other'),
    ]
    const late = await yesTo()
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11 * 60_000 })
    onTestFinished(() => void vi.useRealTimers())
    results.push(await send(late))
    expect(results.map(({ resultType }) => resultType)).toEqual(Array(5).fill('input_required'))
    expect(api.requests).toEqual([])
  })

  it('is asked about the operation behind a generic tool', async () => {
    const { api, send, yesTo } = await start({ toolkit: { mode: 'generic' } })
    const call = { name: 'DELETE', arguments: { endpoint: '/orders/7' } }
    expect((await send(call)).inputRequests.approval.params.message).toContain('deleteOrder')
    await send({ ...call, ...(await yesTo(call)) })
    expect(api.lines()).toEqual(['DELETE /orders/7'])
  })
})
