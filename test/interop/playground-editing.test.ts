import { createHash, createPublicKey } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { createReport, exportTools } from '../../src/export/index.js'
import { compile } from '../../src/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { BROWSERS } from './browser-support.js'
import { EXAMPLE, saved, usePlayground } from './playground-support.js'

const example = readFileSync(EXAMPLE, 'utf8')
const SHOP = `openapi: 3.1.0
info: { title: Shop, version: '1' }
paths:
  /apps:
    get:
      operationId: getApp
      parameters: [{ name: X-Trace, in: header, schema: { type: string } }]
      responses:
        '200':
          description: The app
          content: { application/json: { schema: { properties: { client_secret: { type: string } } } } }
    delete: { operationId: deleteApp }
    post: { deprecated: true }
`
const ROLES = `rules: [{ match: { names: [getOrder, listOrders] }, budget: { calls: 9, per: 1d } }]
roles:
  reader: { members: '*', allow: [{ match: { names: [listOrders] } }] }
  support:
    allow:
      - match: { names: [createRefund] }
        pin: { orderId: { claim: order } }
        budget: { calls: 5, per: 1h, over: approve }
`

/** Builds and signs the example, and gives the files' paths. */
async function sealed(configuration) {
  const folder = scratch()
  writeFileSync(join(folder, 'toolseal.yaml'), `spec: orders.yaml\n${configuration}`)
  writeFileSync(join(folder, 'orders.yaml'), example)
  await toolseal(folder, 'keygen', '--out', 'signing')
  expect(await toolseal(folder, 'build', '--key', 'signing.key', '--serial', '42')).toMatchObject({ status: 0 })
  const [manifest, seal, key, privateKey] = ['manifest.json', 'manifest.json.sig', 'signing.pub', 'signing.key'].map(
    (name) => join(folder, name),
  )
  return { manifest, seal, key, privateKey }
}

const renamed = (name, path) => saved(name, readFileSync(path))

describe.each(BROWSERS)('in %s', (browser) => {
  const open = usePlayground(browser)

  test('an edit outlives a paste, a drop, Example and Clear', async () => {
    const { page, read, sees, press, paste, dropText, compiling, loadExample } = await open()
    await loadExample()
    await compiling(() => page.type('#editor', '# mine\n'))
    const edited = await read('#editor')
    const replacements = [
      () => page.click('h1').then(() => paste('stray')),
      () => compiling(() => dropText('#editor', 'stray')),
      () => loadExample().then(loadExample),
      () => compiling(() => press('Clear')),
    ]
    for (const replace of replacements) {
      await replace()
      expect(await read('#editor')).not.toBe(edited)
      await compiling(() => press('Bring back example.edited.yaml'))
      expect(await read('#editor')).toBe(edited)
    }
    // The last keys count too, though the page has not yet compiled them.
    await page.type('#editor', '#!')
    await page.$eval('#clear', (clear) => clear.click())
    await sees('#editor').toBe('')
    await compiling(() => press('Bring back example.edited.yaml'))
    expect(await read('#editor')).toBe(`#!${edited}`)
  })

  test('a click straight after a prefix is typed works, on the new result', async () => {
    const { page, read, sees, press, downloaded, compiling, loadExample } = await open()
    await loadExample()
    await page.type('#path-prefix', '/orders')
    await compiling(() => page.click('#tool-search'))
    await page.keyboard.type('refund')
    await sees('#tool-range').toBe('1 tool')

    await page.focus('#path-prefix')
    await page.keyboard.press('End')
    await page.keyboard.type('/{id}')
    const { text } = await downloaded(() => press('Download manifest'))
    expect(JSON.parse(text).tools.map(({ name }) => name)).toEqual(['createRefund', 'deleteOrder', 'getOrder'])

    await page.type('[name=descriptionLimit]', '9')
    await page.click('.tool-name', { delay: 500 })
    await page.waitForSelector('dialog[open]')
    expect(await read('#tool-title')).toBe('createRefund')
  })

  test('the token figure and Cost follow Strict and Generic', async () => {
    const { page, sees, loadExample } = await open()
    const { manifest } = await compile(example)
    const tokensOf = (options) => Math.ceil(JSON.stringify(exportTools(manifest, options).tools).length / 4)
    const shown = (options) => tokensOf(options).toLocaleString('en')
    await loadExample()
    await sees('#token-count').toBe(String(createReport(manifest).formats[0].tokens))
    await page.click('#exports-tab')
    await page.click('#export-strict')
    await sees('#token-count').toBe(shown({ format: 'openai', strict: true }))
    await page.select('#export-mode', 'generic')
    const options = { format: 'openai', strict: true, mode: 'generic' }
    await sees('#token-count').toBe(shown(options))
    await sees('#token-count-note').toMatch(/\d generic tools, OpenAI Chat Completions, strict/)

    await page.click('#costs-tab')
    await sees('#format-costs').toMatch(
      new RegExp(`Gemini\\s+\\S+\\s+${shown({ format: 'gemini', mode: 'generic' })}\\b`),
    )
    await sees('#tool-costs').not.toContain('createOrder')
  })

  test('the command gives the digest, after the file is saved again and after an edit', async () => {
    const { page, read, press, choose, compiling, downloaded } = await open()
    const path = saved('shop.yaml', SHOP)
    await choose(path)
    writeFileSync(path, `${SHOP}# saved again\n`)
    await compiling(() => page.click('[name=includeHeaders]'))
    expect(await read('#announcer')).toBe('Compiled 2 tools.')

    await page.focus('#editor')
    await compiling(() => page.keyboard.type('servers: [{ url: /v2 }]\n'))
    const { name, text } = await downloaded(() => press('Save'))
    const [, digest, command] = /SHA-256\s+(\S+)\s+Command\s+toolseal (.*)/.exec(await read('#build'))
    expect(command).toBe('build shop.edited.yaml --include-headers')
    const folder = join(path, '..')
    writeFileSync(join(folder, name), text)
    await toolseal(folder, ...command.split(' '))
    expect(
      createHash('sha256')
        .update(readFileSync(join(folder, 'manifest.json')))
        .digest('hex'),
    ).toBe(digest)
  })

  test('a slip leads to its line, and a prefix to its field', async () => {
    const { page, read, press, drop, dropText, compiling, loadExample } = await open()
    const slips = [
      ['{"openapi": "3.1.0",\r\n"tags": [1,\r\n]}', 'remove the comma', '"tags": [1,'],
      ['{"openapi": "3.1.0",\n"info": \'a\'\n}', 'double quotes', '"info": \'a\''],
      ['openapi: 3.1.0\ninfo: a: b\npaths: {}', 'YAML is not valid', 'info: a: b'],
      [SHOP.replace('paths:', 'path:'), 'Did you mean "paths"?', 'path:'],
      [
        SHOP.replace('operationId: getApp', 'x-tool-publsh: false'),
        'Did you mean "x-tool-publish"',
        '      x-tool-publsh: false',
      ],
    ]
    await loadExample()
    for (const [text, cause, line] of slips) {
      await compiling(() => drop('h1', saved('slip.json', text)))
      expect(await read('#result')).toBe('')
      expect(await read('#errors')).toContain(cause)
      await press('Line')
      expect(await page.$eval('#editor', (box) => box.value.slice(box.selectionStart, box.selectionEnd))).toBe(line)
    }
    expect(await read('#errors')).toMatch(/^(?=.*Line 6, column 7).*#\/paths\/~1apps\/get/s)
    await compiling(() => dropText('h1', 'openapi: 3.1.0\npaths: {}'))
    expect(await read('#output')).toContain('There are no tools')
    expect(await read('#build')).toMatch(/^SHA-256/)

    await loadExample()
    await compiling(() => page.type('#path-prefix', '/order\n'))
    expect(await read('#errors')).toMatch(/“Path prefix” is "\/order".*Did you mean "\/orders"\?\s+Change the prefix$/)
  })

  test('the next description starts with no prefix or search', async () => {
    const { page, read, sees, press, paste, drop, control, compiling, loadExample } = await open()
    const overAll = async () => {
      await page.focus('#editor')
      await control('a')
      await paste(SHOP)
    }
    for (const give of [() => compiling(() => drop('h1', saved('shop.yaml', SHOP))), overAll]) {
      await loadExample()
      await compiling(() => page.type('#path-prefix', '/orders\n'))
      await page.type('#tool-search', 'refund')
      await page.select('#tool-filter', 'deny')
      await give()
      await sees('#tool-range').toBe('2 tools')
    }
    await compiling(() => press('Bring back example.yaml'))
    expect(await read('#path-prefix')).toBe('/orders')
    await drop('h1', saved('a.yaml', SHOP), saved('b.yaml', SHOP))
    await sees('#alert').toContain('2 files came together')
  })

  test('policy, masks and advice are in the words of the page', async () => {
    const { page, read, sees, press, dropText, compiling } = await open()
    await compiling(() => dropText('h1', SHOP))
    expect(await read('#legend')).toMatch(/open\s+Any authenticated.*grant\s+Only.*approval\s+Each call/s)
    await press('deleteApp')
    await sees('#tool-details').toMatch(/DELETE\s+counts as destructive.*waits for a person/)
    await press('Close')
    await page.select('#tool-filter', 'masked')
    await sees('#tool-rows').toMatch(/^\s*getApp.*masks client_secret\s*$/s)
    const advice = await page.$eval('#advice', (node) => node.textContent)
    expect(advice).toMatch(/Tick “Include optional headers”.*Tick “Include deprecated operations”/)
    expect(advice).not.toContain('--')
    await compiling(() => dropText('h1', `${SHOP}    put: { parameters: [$ref: '#/none'] }`))
    expect(await page.$eval('#errors', (node) => node.textContent)).not.toContain('--')
    expect(await read('#errors')).toContain('tick “Skip invalid operations”')
  })

  test('on Verify, each file finds its box, and roles, pins and budgets are shown', async () => {
    const { page, read, sees, drop } = await open()
    const [plain, { manifest, seal, key }] = [await sealed(''), await sealed(ROLES)]
    await page.click('#verify-tab')
    await drop('h1', renamed('b.json', plain.seal), renamed('a.json', plain.manifest))
    await sees('#verdict').toBe('Still needed: the key.')
    await drop('h1', renamed('c.txt', plain.key))
    await sees('#verdict').toMatch(/^Verified.*API\s+orders.*Serial\s+42/s)
    expect(await read('#verdict')).toContain('7 tools. 3 open, 4 with a grant')
    await drop('#seal-name', saved('seal.json', 'not a seal'))
    await sees('#verdict').toMatch(/^Not verified/)
    expect(await read('.slots')).toMatch(/Manifest\s+a\.json.*Seal\s+seal\.json/s)
    await drop('h1', renamed('old.json', plain.manifest), renamed('new.json', manifest))
    await sees('#verdict').toContain('old.json and new.json could each be the manifest')

    await drop('#key-name', manifest, renamed('seal.json', seal), key)
    await sees('#verdict').toMatch(/^Verified.*7 tools\. None is open/s)
    const verdict = await read('#verdict')
    expect(verdict).toContain('reader (every authenticated caller), support')
    expect(verdict).toMatch(/past a budget\s+Pins\s+orderId is the caller's order claim \(in the role support\)/)
    expect(verdict).toContain('9 calls in 1 day (on 2 tools), 5 calls in 1 hour (in the role support)')
  })

  test('Verify takes a key in DER, and refuses another key, a private key and a changed manifest', async () => {
    const { page, sees, drop, upload } = await open()
    const [{ manifest, seal, key, privateKey }, other] = [await sealed(''), await sealed('')]
    await page.click('#verify-tab')
    const der = createPublicKey(readFileSync(key)).export({ type: 'spki', format: 'der' })
    await drop('h1', manifest, seal, saved('kms.der', der))
    await sees('#verdict').toMatch(/^Verified.*holder of kms\.der/s)
    await drop('h1', other.key)
    await sees('#verdict').toMatch(/^Not verified\s+key-untrusted/)
    await upload('#key-file', privateKey)
    await sees('#verdict').toMatch(/^Not verified.*This is a private key/s)
    await drop('h1', saved('loosened.json', readFileSync(manifest, 'utf8').replace('"deny"', '"allow"')), key)
    await sees('#verdict').toMatch(/^Not verified\s+manifest-changed/)
  })
})
