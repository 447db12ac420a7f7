import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { BROWSERS, barriersIn } from './browser-support.js'
import { EXAMPLE, GITHUB, saved, usePlayground } from './playground-support.js'

const PHONE = { width: 320, height: 640, isMobile: true, hasTouch: true }

async function checkEveryView({ page, sees, press, choose, upload }, scheme) {
  expect(await page.evaluate(`matchMedia('(prefers-color-scheme: ${scheme})').matches`)).toBe(true)
  const check = async (view) => expect(await barriersIn(page), view).toEqual([])
  await check('welcome')
  await choose(saved('bad.yaml', 'openapi: ['))
  await check('errors')
  await choose(GITHUB)
  await check('tools')
  await page.click('.tool-name')
  await page.waitForSelector('dialog[open]')
  await check('details')
  await press('Close')
  await page.click('#advice-tab')
  await page.click('#advice summary')
  await check('advice')
  await page.click('#costs-tab')
  await check('cost')
  await page.click('#exports-tab')
  await page.waitForSelector('#export-result', { visible: true })
  await check('exports')
  await page.click('#verify-tab')
  for (const role of ['manifest', 'seal', 'key']) await upload(`#${role}-file`, EXAMPLE)
  await sees('#verdict').toContain('Not verified')
  await check('verify')
}

describe.each(BROWSERS)('in %s', (browser) => {
  const open = usePlayground(browser)

  test('works by keyboard alone', async () => {
    const { page, sees, seesTools, compiling, downloaded } = await open()
    const { keyboard } = page
    const isFocused = (selector) => page.$eval(selector, (node) => node === document.activeElement)
    const tabTo = async (selector) => {
      for (let stops = 0; !(await isFocused(selector)); stops++) {
        expect(stops, `Tab never reaches ${selector}`).toBeLessThan(40)
        await keyboard.press('Tab')
      }
    }
    // Past the page's end, Firefox gives the keys to its own toolbar.
    const tabBackTo = async (selector) => {
      await keyboard.down('Shift')
      await tabTo(selector)
      await keyboard.up('Shift')
    }
    await tabTo('#description-file')
    // This keeps the system's dialog shut.
    await page.$eval('#description-file', (input) =>
      input.addEventListener('click', (event) => {
        event.preventDefault()
        input.classList.add('opened')
      }),
    )
    await keyboard.press(' ')
    await page.waitForSelector('.opened')
    await tabTo('[data-example]')
    await compiling(() => keyboard.press('Enter'))
    await sees('#announcer').toBe('Compiled 7 tools.')

    await tabTo('#tool-search')
    await keyboard.type('delete')
    await seesTools().toEqual(['deleteOrder'])
    await tabTo('.tool-name')
    await keyboard.press('Enter')
    await sees('dialog h2').toBe('deleteOrder')
    await keyboard.press('Escape')
    expect(await isFocused('.tool-name')).toBe(true)

    await tabBackTo('#tools-tab')
    await keyboard.press('ArrowLeft')
    await sees('#export-status').toContain('7 tools')
    await tabTo('#download-export')
    expect((await downloaded(() => keyboard.press('Enter'))).name).toBe('tools.openai.json')

    await tabBackTo('#compile-tab')
    await keyboard.press('ArrowRight')
    await tabTo('#key-file')
  })

  test('text dragged within the page does not replace the description', async () => {
    const { page, read, dropText, loadExample } = await open()
    await loadExample()
    const [, digest] = await page.$$('#build code')
    await digest.evaluate((node) => {
      getSelection().selectAllChildren(node)
      addEventListener('dragstart', () => document.body.classList.add('dragged'))
    })
    const [from, to] = [await digest.clickablePoint(), await (await page.$('#figures')).clickablePoint()]
    await page.mouse.move(from.x, from.y)
    await page.mouse.down()
    await page.mouse.move(to.x, to.y, { steps: 5 })
    await page.waitForSelector('.dragged')
    // Firefox's driver starts a drag, but never ends one.
    await dropText('#figures', 'digest')
    await page.mouse.up()
    expect(await read('#editor')).toBe(readFileSync(EXAMPLE, 'utf8'))
    expect(await read('#source-name')).toContain('example.yaml')
  })

  test('on a phone, the result comes into view', async () => {
    const { page, loadExample } = await open({ viewport: PHONE })
    await loadExample()
    expect(await page.$eval('#figures', (node) => node.getBoundingClientRect().y)).toBeLessThan(PHONE.height / 2 + 100)
  })

  test.each([
    ['a desktop', undefined],
    ['a tablet', { width: 720, height: 1000 }],
  ])('every view fits %s and passes axe', async (_, viewport) => checkEveryView(await open({ viewport }), 'light'))
})

describe.each(BROWSERS)('in %s, in dark', (browser) => {
  const open = usePlayground(browser, { isDark: true })

  test('every view fits a phone and passes axe', async () => checkEveryView(await open({ viewport: PHONE }), 'dark'))
})
