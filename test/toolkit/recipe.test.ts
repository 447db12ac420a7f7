import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { json, shop, startApi } from './support.js'

test("the manual's first try runs as it is written, from a description's URL", async () => {
  const root = new URL('../../', import.meta.url)
  const [, recipe] = /```js\n(.*?)```/s.exec(readFileSync(new URL('docs/toolkit.md', root), 'utf8'))
  const api = await startApi(({ url }, response) =>
    json(response, url === '/openapi.json' ? { ...shop, servers: [{ url: `${api.url}/v1` }] } : [{ sku: 'oar' }]),
  )
  const env = { DESCRIPTION_URL: `${api.url}/openapi.json` }
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', recipe], {
    cwd: root,
    env,
  })
  expect(stdout).toMatch(/listOrders.*sku: 'oar'/s)
  expect(api.lines()).toEqual(['GET /openapi.json', 'GET /v1/orders'])
})
