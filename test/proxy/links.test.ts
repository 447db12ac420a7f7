import { expect, test } from 'vitest'
import { answerJson, proxied, writer } from './support.js'

/** Answers as GitHub does: the next page has a path and a parameter that the description lacks. */
const linkingTo = (target) => (_, response, origin) =>
  answerJson(response, [{ password: 'pw' }], { link: `<${origin}${target}>; rel="next"` })
const NEXT = '/v1/shops/1/orders?page=2&after=Y3Vy%3D'

test('a redirect leads back through the proxy, and one to another origin is left alone', async () => {
  const { ask, proxy, seen } = await proxied(({ url }, response, origin) => {
    const location = { '/v1/orders/1': `${origin}/v1/orders/2`, '/v1/orders/2': '3?a=b#c' }[url]
    response.writeHead(302, { location: location ?? 'https://files.example.test/f?sig=1' }).end()
  })
  const locations = []
  for (const id of [1, 2, 3]) locations.push((await ask(`GET /v1/orders/${id}`)).headers.location)
  expect(locations).toEqual([
    `${proxy.url}/v1/orders/2`,
    `${proxy.url}/v1/orders/3?a=b#c`,
    'https://files.example.test/f?sig=1',
  ])
  expect(seen).toHaveLength(3)
})

test('a page link that the API gave may be followed, by that caller and as it was given', async () => {
  const { ask, proxy, seen } = await proxied(linkingTo(NEXT))
  expect((await ask(`GET ${NEXT}`)).code).toBe('unknown-route')
  expect((await ask('GET /v1/orders')).headers.link).toBe(`<${proxy.url}${NEXT}>; rel="next"`)
  expect(await ask(`GET ${NEXT}`)).toMatchObject({ status: 200, text: '[{"password":"[redacted]"}]' })
  expect(seen.at(-1).url).toBe(NEXT)
  expect((await ask('GET /v1/shops/1/orders?after=Y3Vy=&page=2')).status).toBe(200)
  expect((await ask(`GET ${NEXT}`, { token: writer })).code).toBe('unknown-route')
  for (const line of [`GET ${NEXT}x`, `GET ${NEXT.replace('/1/', '/2/')}`, `DELETE ${NEXT}`])
    expect((await ask(line)).code, line).toBe('unknown-route')
})

test('each page offers the next', async () => {
  const { get } = await proxied(({ url }, response, origin) => {
    const page = Number(/page=(\d)/.exec(url)?.[1] ?? 1)
    answerJson(
      response,
      [page],
      page < 4 ? { link: `<${origin}/v1/shops/1/orders?page=${page + 1}&after=c>; rel="next"` } : {},
    )
  })
  const pages = []
  for (let next = '/v1/orders'; next; ) {
    const answer = await get(next)
    pages.push(...(await answer.json()))
    next = /<(.*)>/.exec(answer.headers.get('link'))?.[1]
  }
  expect(pages).toEqual([1, 2, 3, 4])
})

test.each([
  ['/v1/orders/dump?after=c', 'withheld'],
  ['/v1/reports?after=c', 'grant-required'],
  ['/v1/shop?after=c', 'undeclared-parameter'],
  ['/v1/shops/1/orders?after=c&limit=51', 'unknown-route'],
  ['/v1/orders?after=c&LIMIT=51', 'undeclared-parameter'],
  ['/v1/shops/1/orders?after=c&sudo=alice', 'unknown-route'],
])('a link to %s gets round no policy', async (target, code) => {
  const { ask, seen } = await proxied(linkingTo(target))
  await ask('GET /v1/orders')
  expect([(await ask(`GET ${target}`)).code, seen.length]).toEqual([code, 1])
})

test('a link to a withheld operation is not followed in a spelling that has no route', async () => {
  const { ask, seen } = await proxied(linkingTo('/v1/exports?action=dump'))
  await ask('GET /v1/orders')
  const codes = []
  for (const query of ['?action=dump', '??action=dump']) codes.push((await ask(`GET /v1/exports${query}`)).code)
  expect([codes, seen.map(({ url }) => url)]).toEqual([['withheld', 'undeclared-parameter'], ['/v1/orders']])
})

test.each([
  ['view=all&after=c', 2],
  ['view=all&scope=any&after=c', 1],
])('a link with %s is followed unless its parameters together choose another tool', async (query, sent) => {
  const { ask, seen } = await proxied(linkingTo(`/v1/exports?${query}`))
  await ask('GET /v1/exports')
  await ask(`GET /v1/exports?${query}`)
  expect(seen).toHaveLength(sent)
})

test('a text that only repeats the name of a link is passed on', async () => {
  const text = JSON.stringify({ note: 'next'.repeat(250_000) })
  const { ask } = await proxied((_, response) => answerJson(response, text))
  expect((await ask('GET /v1/orders')).text === text).toBe(true)
})

test("a body's link to its own path leads through the proxy, whatever host it names", async () => {
  const body = (origin) => ({
    next: `${origin}/v1/orders?cursor=c`,
    results: [{ next: 'http://inner:8000/v1/orders?a=1' }],
  })
  const { ask, proxy, seen } = await proxied((_, response) => answerJson(response, body('http://inner:8000')))
  expect(JSON.parse((await ask('GET /v1/orders')).text)).toEqual(body(proxy.url))
  expect((await ask('GET /v1/orders?cursor=c')).status).toBe(200)
  expect(seen.at(-1).url).toBe('/v1/orders?cursor=c')
  expect((await ask('GET /v1/orders?a=1')).code).toBe('undeclared-parameter')
})

test('a body, which a user may have written, offers no other path', async () => {
  const { ask } = await proxied((_, response, origin) => answerJson(response, { next: `${origin}/v1/admin` }))
  await ask('GET /v1/orders/7')
  expect((await ask('GET /v1/admin')).code).toBe('unknown-route')
})

test('links name the public URL, where one is given', async () => {
  const { ask } = await proxied(linkingTo('/v1/orders?page=2'), { publicUrl: 'https://edge.example.test/shop/' })
  expect((await ask('GET /v1/orders')).headers.link).toBe(
    '<https://edge.example.test/shop/v1/orders?page=2>; rel="next"',
  )
})

test.each([
  ['notes', 200],
  ['payroll', 403],
])("a link to the same tool's %s is judged by its own path", async (name, status) => {
  const { ask } = await proxied(linkingTo(`/v1/files/${name}?after=c`))
  await ask('GET /v1/files/index')
  expect((await ask(`GET /v1/files/${name}?after=c`)).status).toBe(status)
})

test("an offered link goes to the API in the API's spelling, and not the caller's", async () => {
  const { ask, seen } = await proxied(linkingTo('/v1/shops/1/orders?a=%FF&b=x%3Dy'))
  await ask('GET /v1/orders')
  await ask('GET /v1/shops/1/orders?b=x=y&a=%FE')
  await ask('GET /v1/shops/1/orders?b=x=y&a=%FF')
  expect([...new Set(seen.map(({ url }) => url))]).toEqual(['/v1/orders', '/v1/shops/1/orders?a=%FF&b=x%3Dy'])
})

test('an item of a list that is passed on in pieces offers nothing, and stays as it is', async () => {
  const text = JSON.stringify({ items: Array(10_000).fill({ next: 'http://inner/v1/orders?all=1' }) })
  const { ask } = await proxied((_, response) => answerJson(response, text), { maxResponseBytes: 200_000 })
  expect((await ask('GET /v1/orders')).text === text).toBe(true)
  expect((await ask('GET /v1/orders?all=1')).code).toBe('undeclared-parameter')
})

test("under a prefix, a body's link from the root works whether it is resolved or appended", async () => {
  const body = { next: '/v1/orders?page=2', prev: '/orders?page=0' }
  const { ask, seen } = await proxied((_, response) => answerJson(response, body), {
    publicUrl: 'https://edge.example.test/shop',
  })
  expect((await ask('GET /shop/v1/orders?page=2')).code).toBe('unknown-route')
  expect(JSON.parse((await ask('GET /v1/orders')).text)).toEqual({ ...body, next: '/shop/v1/orders?page=2' })
  await ask('GET /shop/v1/orders?page=2')
  expect(seen.at(-1).url).toBe(body.next)
})

test('a header that only sounds like a link stays as it is', async () => {
  const headers = { 'x-geo-location': 'Paris', 'operation-location': '/v1/orders/7' }
  const { ask, proxy } = await proxied((_, response) => answerJson(response, {}, headers))
  expect((await ask('GET /v1/orders')).headers).toMatchObject({
    'x-geo-location': 'Paris',
    'operation-location': `${proxy.url}/v1/orders/7`,
  })
})
