import { expect, test } from 'vitest'
import { compileFile } from '../../src/index.js'
import { casePath } from '../support/describe.js'
import { json, listOf, startApi } from '../toolkit/support.js'
import { approve, deploy, overHttp, overStdio, REVISIONS, said, startHttp, tokenFor } from './harness.js'

async function serve(name, handle, toolkit) {
  const { manifest } = await compileFile(casePath(name))
  const site = { ...(await deploy(manifest)), api: await startApi(handle) }
  const token = await tokenFor({ id: 'agent' }, manifest.api.id)
  return { ...site, ...(await overHttp(await startHttp(site, { toolkit }), REVISIONS[0], { token })) }
}

test('a result keeps to --max-result-tokens, has no second copy, and can be read on', async () => {
  const rows = listOf(2000, (id) => ({ id }))
  const site = { ...(await deploy()), api: await startApi((_, response) => json(response, rows)) }
  const { call } = await overStdio(site, REVISIONS[0], ['--max-result-tokens', '1000'])
  const first = await call('getFile', { id: 'a' })
  expect(JSON.stringify(first).length).toBeLessThan(4000)
  const _offset = Number(/_offset: (\d+)/.exec(said(first).notes)[1])
  expect(said(first).body).toEqual(rows.slice(0, _offset))
  expect(said(await call('getFile', { id: 'a', _offset })).body[0]).toEqual(rows[_offset])
})

test('a signed approval holds whatever is selected', async () => {
  const site = { ...(await deploy()), api: await startApi((_, response) => json(response, { id: 7, total: 3 })) }
  const service = await startHttp(site, { approvalKeys: site.approvalKeys })
  const token = await tokenFor({ id: 'agent', grants: ['deleteOrder'] })
  const { call } = await overHttp(service, REVISIONS[0], { token })
  const approval = await approve(await call('deleteOrder', { id: '7' }))
  const result = await call('deleteOrder', { id: '7', _select: ['total'], 'toolseal/approval': approval })
  expect([said(result).body, site.api.lines()]).toEqual([{ total: 3 }, ['DELETE /orders/7']])
})

test('a text that was shown in part is not written back', async () => {
  const api = await startApi((_, response) => json(response, { note: 'word '.repeat(50_000) }))
  const site = { ...(await deploy()), api }
  const service = await startHttp(site, { approvalKeys: site.approvalKeys })
  const token = await tokenFor({ id: 'agent', grants: ['deleteOrder'] })
  const { call } = await overHttp(service, REVISIONS[0], { token })
  const { note } = said(await call('getFile', { id: 'a' })).body
  expect(said(await call('deleteOrder', { id: note.slice(-20) }))).toMatchObject({
    code: 'invalid-arguments',
    notes: [expect.stringMatching(/shown in part/), expect.any(String)],
  })
  expect(api.seen).toHaveLength(1)
})

test('stream-never-closes', async () => {
  const handle = (_, response) => response.writeHead(200, { 'content-type': 'text/event-stream' }).write('data: a\n\n')
  const { call } = await serve('stream-never-closes', handle, { timeoutMs: 2000 })
  expect(said(await call('tailLog', { id: '1' }))).toMatchObject({
    body: 'data: a\n\n',
    notes: [expect.stringMatching(/open/)],
  })
})

test('declared-response-headers', async () => {
  const headers = { 'x-wp-totalpages': '3' }
  const { call } = await serve('declared-response-headers', (_, response) => json(response, [], 200, headers))
  expect(said(await call('listRows', {})).headers).toEqual(headers)
})

test('next-link-other-origin, with a parameter that the description lacks', async () => {
  const other = await startApi()
  const next = `${other.url}/devices/?offset=1&limit=1`
  const { api, call } = await serve('next-link-other-origin', (_, response) => json(response, { results: [], next }))
  await call('listDevices', said(await call('listDevices', {})).next)
  expect([api.lines(), other.seen]).toEqual([['GET /devices/', 'GET /devices/?offset=1&limit=1'], []])
})

test('binary content is attached up to a limit, and the server explains _select once', async () => {
  const handle = ({ url }, response) =>
    response.writeHead(200, { 'content-type': 'image/png' }).end(Buffer.alloc(url.endsWith('big') ? 4e6 : 2e6))
  const { call, client } = await overStdio({ ...(await deploy()), api: await startApi(handle) }, REVISIONS[0], [])
  expect(client.getInstructions()).toMatch(/_select/)
  expect((await call('getFile', { id: 'small' })).content.map(({ type }) => type)).toEqual(['text', 'image'])
  const big = await call('getFile', { id: 'big' })
  expect([big.content.length, said(big)]).toMatchObject([
    1,
    { bytes: 4e6, notes: [expect.stringMatching(/too large/)] },
  ])
})

test("the operator is told that the API refuses the server's credential", async () => {
  const site = { ...(await deploy()), api: await startApi((_, response) => response.writeHead(401).end()) }
  const codes = []
  const options = { toolkit: { auth: { type: 'bearer', token: 'wrong' } }, onEvent: ({ code }) => codes.push(code) }
  const { call } = await overHttp(await startHttp(site, options), REVISIONS[0], { token: await tokenFor({ id: 'a' }) })
  for (const id of ['1', '2']) expect(said(await call('getOrder', { id })).status).toBe(401)
  expect(codes).toEqual(['credential-refused'])
})
