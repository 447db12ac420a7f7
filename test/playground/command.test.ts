import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { scratch, toolseal } from '../support/cli.js'
import { startPlayground } from './support.js'

const built = (name) => readFileSync(new URL(`../../dist/playground/${name}`, import.meta.url), 'utf8')

test('serves the page on loopback, and nothing else', async () => {
  const { url, stop } = await startPlayground()
  onTestFinished(stop)
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/)
  const page = await fetch(`${url}?from=bookmark`)
  expect(page.headers.get('content-type')).toBe('text/html; charset=utf-8')
  expect(await page.text()).toBe(built('index.html'))
  expect(await (await fetch(`${url}playground-licenses.txt`)).text()).toBe(built('playground-licenses.txt'))
  for (const path of ['..%2f..%2fpackage.json', 'main.d.ts', 'constructor']) {
    expect((await fetch(url + path)).status).toBe(404)
  }

  const second = await toolseal(scratch(), 'playground', '--port', new URL(url).port)
  expect(second).toMatchObject({ status: 2, stderr: expect.stringContaining('[listen-failed]') })
})

test('--out writes the folder, again and again', async () => {
  const folder = scratch()
  expect((await toolseal(folder, 'playground', '--out', 'site/try')).status).toBe(0)
  const again = await toolseal(folder, 'playground', '--out', 'site/try', '--json')
  expect(JSON.parse(again.stdout).files).toEqual([
    join('site/try/index.html'),
    join('site/try/playground-licenses.txt'),
  ])
  expect(readFileSync(join(folder, 'site/try/index.html'), 'utf8')).toBe(built('index.html'))
})

test("--out leaves someone's own index.html alone", async () => {
  const folder = scratch()
  writeFileSync(join(folder, 'index.html'), '<h1>Home</h1>')
  const result = await toolseal(folder, 'playground', '--out', '.')
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining('[file-exists]') })
  expect(readdirSync(folder)).toEqual(['index.html'])
  expect(readFileSync(join(folder, 'index.html'), 'utf8')).toBe('<h1>Home</h1>')
})

test.each(['--port 65536', '--port http', '--port 80 --out site'])('refuses %s', async (flags) => {
  expect((await toolseal(scratch(), 'playground', ...flags.split(' '))).status).toBe(2)
})

test("the page's policy allows its own script and style, and no address", () => {
  const page = built('index.html')
  const hash = (pattern) => `'sha256-${createHash('sha256').update(pattern.exec(page)[1]).digest('base64')}'`
  expect(/Content-Security-Policy" content="(.*?)"/.exec(page)[1].split('; ')).toEqual([
    "default-src 'none'",
    `script-src ${hash(/<script type="module">(.*?)<\/script>/s)}`,
    `style-src ${hash(/<style>(.*?)<\/style>/s)}`,
    'worker-src blob:',
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ])
})

test.each(['js-yaml', 'tweetnacl', 'comlink'])('keeps the licence of %s', (name) => {
  const licence = readFileSync(new URL(`../../node_modules/${name}/LICENSE`, import.meta.url), 'utf8')
  expect(built('playground-licenses.txt')).toContain(licence.trim())
})
