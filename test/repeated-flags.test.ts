import { readFileSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folderWith } from './compile/support.js'
import { toolseal } from './support/cli.js'

test.each([
  ['--out', 'build api.yaml -o a.json --out=b.json'],
  ['--config', 'build -c a.yaml -cb.yaml'],
  ['--min-serial', 'verify manifest.json --trust a.pub --min-serial 9 --min-serial 1'],
  ['--key', 'grant agent --key a.key --audience a --key b.key'],
  ['--format', 'export manifest.json --format mcp --format mcp'],
  ['--proxy', 'serve authz manifest.json --trust a.pub --proxy nginx --proxy caddy'],
  ['--redis', 'serve mcp manifest.json --trust a.pub --redis redis://127.0.0.1:1 --redis redis://127.0.0.1:2'],
])('%s is refused when it is repeated', async (flag, command) => {
  const { status, stderr } = await toolseal(folderWith({}), ...command.split(' '))
  expect([status, stderr]).toEqual([2, expect.stringContaining(`[usage] ${flag} takes one value`)])
})

test('lists and switches may be repeated, and a default or a variable is no repeat', async () => {
  const folder = folderWith({ 'api.yaml': readFileSync('examples/orders.yaml', 'utf8') })
  const run = (command) => toolseal(folder, ...command.split(' '))
  await run('keygen --out a')
  expect(
    (await run('build api.yaml -o m.json --key a.key --block getOrder --block listOrders --json --json')).status,
  ).toBe(0)
  expect((await run('verify m.json --trust a.pub --trust a.pub')).status).toBe(0)
  vi.stubEnv('TOOLSEAL_REDIS_URL', 'redis://127.0.0.1:1')
  onTestFinished(() => void vi.unstubAllEnvs())
  const { stderr } = await run('serve authz m.json --trust a.pub --proxy nginx --redis redis://127.0.0.1:2')
  expect(stderr).toContain('callers-not-configured')
})
