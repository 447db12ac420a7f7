import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, onTestFinished, test } from 'vitest'
import { FORMATS } from '../../src/export/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { BROWSERS, eventually, textsOf } from './browser-support.js'
import { EXAMPLE, GITHUB, saved, usePlayground } from './playground-support.js'

const example = readFileSync(EXAMPLE, 'utf8')
const descriptionOf = (paths, title = 'Shop') =>
  saved('shop.json', JSON.stringify({ openapi: '3.1.0', info: { title, version: '1' }, paths }))

async function build(...args) {
  const folder = scratch()
  // The page reads no configuration, and one lies beside the example.
  writeFileSync(join(folder, 'empty.json'), '{}')
  expect((await toolseal(folder, 'build', '-c', 'empty.json', ...args)).status).toBe(0)
  const manifest = readFileSync(join(folder, 'manifest.json'), 'utf8')
  const exported = async (...flags) => (await toolseal(folder, 'export', 'manifest.json', ...flags)).stdout
  return { manifest, exported }
}

async function writtenPage() {
  const folder = scratch()
  await toolseal(folder, 'playground', '--out', '.')
  return join(folder, 'index.html')
}

describe.each(BROWSERS)('in %s', (browser) => {
  const open = usePlayground(browser)

  test('the example shows its figures, and tools that can be searched and opened', async () => {
    const { page, sees, seesTools, press, loadExample } = await open()
    await loadExample()
    await sees('#figures').toMatch(/Operations\s+8\s+skipped: 1 unpublished\s+Tools\s+7\s+with 10 arguments/)
    await sees('#build').toContain('https://api.example.test/v1')
    expect(await textsOf(page, 'tr')).toContainEqual(
      expect.stringMatching(/deleteOrder.*destructive\s+idempotent\s+grant\s+approval/s),
    )

    await page.type('#tool-search', 'post ORDERS')
    await seesTools().toEqual(['createOrder', 'createRefund', 'searchOrders'])
    await page.select('#tool-filter', 'allow')
    await seesTools().toEqual(['searchOrders'])
    await press('searchOrders')
    await sees('dialog').toMatch(/x-tool-side-effects.*sets side-effects: false.*body\s+object\s+required/s)
  })

  test("Download and Copy give the command line's manifest and exports, byte for byte", async () => {
    const [{ page, sees, press, control, download, loadExample }, { manifest, exported }] = await Promise.all([
      open(),
      build(EXAMPLE),
    ])
    await loadExample()
    expect(await download('#download-manifest')).toBe(manifest)
    await page.click('#exports-tab')
    await page.waitForSelector('#export-result', { visible: true })
    for (const format of FORMATS) {
      await page.select('#export-format', format)
      expect(await download('#download-export')).toBe(await exported('--format', format))
    }
    await page.select('#export-format', 'anthropic')
    await page.click('#export-strict')
    await press('Copy')
    await sees('#copy-export').toBe('Copied')
    await page.select('#export-mode', 'generic')
    const strict = ['--format', 'anthropic', '--strict']
    expect(await download('#download-export')).toBe(await exported(...strict, '--mode', 'generic'))
    await page.focus('#editor')
    await control('a')
    await control('v')
    await sees('#editor').toBe(await exported(...strict))
  })

  test('the example is the same when pasted, dropped, or saved with a BOM and CRLF', async () => {
    const [{ page, read, press, paste, drop, choose, download, compiling }, { manifest }] = await Promise.all([
      open(),
      build(EXAMPLE),
    ])
    const ways = [
      () => page.focus('#editor').then(() => paste(example)),
      () => compiling(() => drop('h1', EXAMPLE)),
      () => choose(saved('windows.yaml', `\uFEFF${example.replaceAll('\n', '\r\n')}`)),
    ]
    for (const give of ways) {
      await give()
      expect(await download('#download-manifest')).toBe(manifest)
      await compiling(() => press('Clear'))
      expect(await read('#result')).toBe('')
    }
  })

  test('each control does what its flag does', async () => {
    const header = { name: 'X-Trace', in: 'header', schema: { type: 'string' } }
    const content = { 'application/json': { schema: { type: 'object', properties: { sku: { type: 'string' } } } } }
    const file = descriptionOf({
      "/it's": {
        get: { operationId: 'list', summary: 'Lists every one of the items', parameters: [header] },
        put: { operationId: 'broken', parameters: [{ $ref: '#/nowhere' }] },
        post: { operationId: 'add', deprecated: true, requestBody: { required: true, content } },
      },
      '/other': { get: { operationId: 'other' } },
    })
    const { page, sees, choose, download, compiling } = await open()
    const tick = (label) => compiling(() => page.click(`label::-p-text(${label})`))
    await choose(file)
    await sees('#errors').toContain('#/nowhere')
    await tick('Skip invalid')
    await page.click('#advice-tab')
    await sees('#advice').toMatch(/reference-unresolved.*headers.*Deprecated.*cannot be compiled/s)

    for (const label of ['deprecated', 'headers', 'Flatten']) await tick(label)
    await compiling(() => page.type('#path-prefix', "/it's\n"))
    await compiling(() => page.type('[name=descriptionLimit]', '12\n'))
    const switches = ['--include-deprecated', '--include-headers', '--flatten-body', '--skip-invalid']
    await sees('#build').toContain(`toolseal build shop.json --path-prefix '/it'\\''s' ${switches.join(' ')}`)
    const { manifest, exported } = await build(file, '--path-prefix', "/it's", ...switches)
    expect(await download('#download-manifest')).toBe(manifest)
    await page.click('#exports-tab')
    await page.waitForSelector('#export-result', { visible: true })
    expect(await download('#download-export')).toBe(await exported('--format', 'openai', '--description-limit', '12'))
  })

  test('a fault in what is dropped is named', async () => {
    const { read, drop, compiling } = await open()
    const faults = {
      'syntax-error': saved('cut.json', '{"openapi": "3.1.0", '),
      'not-a-description': saved('empty.yaml', ''),
      'not-utf8': saved('latin.yaml', Buffer.from(example.replace('Orders', 'Ordrés'), 'latin1')),
      // Firefox's driver cannot give a folder.
      ...(browser === 'Chromium' && { 'file-unreadable': scratch() }),
    }
    for (const [code, path] of Object.entries(faults)) {
      await compiling(() => drop('h1', path))
      expect(await read('#errors')).toContain(code)
    }
  })

  test("a description's markup and hidden characters are shown as text", async () => {
    const markup = '<img src=x onerror=alert(1)></script><a href="/">link</a>'
    const parameters = [{ name: markup, in: 'query', schema: { type: 'string', description: markup } }]
    const get = { operationId: 'get', summary: `${markup}\u202e\u{e0041}`, parameters }
    const { page, sees, press, choose } = await open()
    await choose(descriptionOf({ '/<i>': { get } }, markup))
    await sees('#api-title').toContain(markup)
    await sees('#tool-rows').toContain(`${markup}\\u{202e}\\u{e0041}`)
    await page.click('.tool-name')
    await sees('dialog').toContain(`query ${markup}`)
    await press('Close')
    await page.click('#exports-tab')
    await sees('#export-preview').toContain('<img src=x onerror=alert(1)>')
    expect(await page.$$(':is(main, dialog) :is(img, a, i, script)')).toEqual([])
    await choose(descriptionOf({ '/a': { get: { [`x-tool-${markup}`]: true } } }))
    await sees('#errors').toContain(markup)
    expect(await page.$$('main :is(img, a, script)')).toEqual([])
  })

  test("GitHub's compiles off the page's thread, to the command line's bytes, and is shown a page at a time", async () => {
    const [{ page, sees, seesTools, drop, download, compiling }, { manifest, exported }] = await Promise.all([
      open(),
      build(GITHUB),
    ])
    const names = JSON.parse(manifest).tools.map(({ name }) => name)
    // Only a page whose thread is free runs its timers while the compile is under way.
    await page.evaluate(() => {
      window.ticksWhileBusy = 0
      setInterval(() => document.querySelector('[aria-busy=true]') && window.ticksWhileBusy++)
    })
    await compiling(() => drop('h1', GITHUB))
    expect(await page.evaluate('ticksWhileBusy')).toBeGreaterThan(5)
    await sees('#tool-range').toBe(`1–25 of ${names.length.toLocaleString('en')} tools`)
    expect((await download('#download-manifest')) === manifest).toBe(true)
    await page.click('#next')
    await seesTools().toEqual(names.slice(25, 50))
    await page.type('#tool-search', 'delete issue comment')
    await seesTools().toContain('issues_delete-comment')

    await page.click('#costs-tab')
    await sees('#excess').toContain('at most 128 tools')
    await page.click('#advice-tab')
    await page.click('summary ::-p-text(Arguments without a description)')
    const listed = () => eventually(async () => (await textsOf(page, '.names li')).length)
    await listed().toBe(50)
    await page.click('details[open] button::-p-text(Show more)')
    await listed().toBeGreaterThan(50)
    await page.click('#exports-tab')
    await page.waitForSelector('#export-result', { visible: true })
    expect((await download('#download-export')) === (await exported('--format', 'openai'))).toBe(true)
    expect(await page.$eval('main', (main) => main.textContent.length)).toBeLessThan(100_000)
  })

  test("GitHub's can be pasted, and stays out of the text box", async () => {
    const { page, sees, paste } = await open()
    await page.focus('#editor')
    await paste(readFileSync(GITHUB, 'utf8'))
    await sees('#api-title').toContain('GitHub')
    expect(await page.$eval('#editor', (box) => box.value)).toBe('')
  })

  test("GitHub's gives way to a description that comes while it compiles", async () => {
    const { page, sees, press, drop } = await open()
    const [worker] = await Promise.all([
      new Promise((resolve) => page.once('workercreated', resolve)),
      drop('h1', GITHUB),
    ])
    await press('Example')
    await eventually(() => page.workers().includes(worker)).toBe(false)
    await sees('#api-title').toContain('Orders')
  })

  test('the folder from --out works from the disk', async () => {
    const { seesTools, loadExample } = await open({ url: pathToFileURL(await writtenPage()).href })
    await loadExample()
    await seesTools().toHaveLength(7)
  })

  test('neither the page nor the worker can send anything, on a host that sets no headers', async () => {
    const [html, seen] = [readFileSync(await writtenPage()), []]
    const host = createServer((request, response) => {
      seen.push(request.url)
      response.end(html)
    })
    await once(host.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void host.close())
    const url = `http://127.0.0.1:${host.address().port}/tools/`
    const { page, sees, choose } = await open({ url, expectedErrors: /Content.Security.Policy/ })
    await choose(descriptionOf({ '/a': { get: { parameters: [{ $ref: `${url}shared.json#/a` }] } } }))
    await sees('#errors').toContain('reference-unresolved')

    // Firefox's driver cannot enter a worker, so this one is made as the page makes its own.
    const send = (path) => `fetch('${url}${path}', { mode: 'no-cors' }).then(() => 'sent', () => 'refused')`
    const inWorker = (source) =>
      new Promise((resolve) => {
        const worker = new Worker(URL.createObjectURL(new Blob([`${source}.then(postMessage)`])))
        worker.addEventListener('message', ({ data }) => resolve(data))
      })
    expect([await page.evaluate(send('page')), await page.evaluate(inWorker, send('worker'))]).toEqual([
      'refused',
      'refused',
    ])
    expect(seen).toEqual(['/tools/'])
  })
})
