import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest'
import { startPlayground } from '../playground/support.js'
import { scratch } from '../support/cli.js'
import { eventually, inProject, launch, newPage, textsOf } from './browser-support.js'

export const EXAMPLE = inProject('examples/orders.yaml')
export const GITHUB = inProject('.interop/github/node_modules/@octokit/openapi/generated/api.github.com.json')

export function saved(name, content) {
  const path = join(scratch(), name)
  writeFileSync(path, content)
  return path
}

/** Starts a browser and the command, and returns what opens the page. A test fails if its page makes any request. */
export function usePlayground(name, { isDark = false } = {}) {
  const running = {}
  beforeAll(async () => {
    running.downloads = mkdtempSync(join(tmpdir(), 'toolseal-downloads-'))
    running.browser = await launch(name, { downloadPath: running.downloads, isDark })
    running.server = await startPlayground()
  })
  afterAll(async () => {
    running.server?.stop()
    await running.browser?.close()
    rmSync(running.downloads, { recursive: true, force: true })
  })
  return async ({ url = running.server.url, ...options } = {}) => {
    const [page, requests] = [await newPage(running.browser, options), []]
    page.on('requestfinished', (request) => requests.push(request.url()))
    onTestFinished(() => expect(requests.filter((to) => to !== url && !/^(?:blob|data):/.test(to))).toEqual([]))
    await page.goto(url)
    return userOf(page, running.downloads, DROP_FILES[name])
  }
}

function userOf(page, downloads, dropFiles) {
  const read = async (selector) => (await textsOf(page, selector)).join('\n')
  const user = {
    page,
    read,
    sees: (selector) => eventually(() => read(selector)),
    seesTools: () => eventually(() => textsOf(page, '.tool-name')),
    press: (label) => page.click(`button::-p-text(${label})`),
    /** Does something that compiles, and waits for the outcome. */
    async compiling(action) {
      await page.$eval('#output', (output) => output.removeAttribute('aria-busy'))
      await action()
      await page.waitForSelector('#output[aria-busy=false]')
    },
    upload: async (selector, path) => (await page.$(selector)).uploadFile(path),
    choose: (path) => user.compiling(() => user.upload('#description-file', path)),
    loadExample: () => user.compiling(() => user.press('Example')),
    async control(key) {
      await page.keyboard.down('Control')
      await page.keyboard.press(key)
      await page.keyboard.up('Control')
    },
    async paste(text) {
      await page.evaluate((copied) => navigator.clipboard.writeText(copied), text)
      await user.compiling(() => user.control('v'))
    },
    drop: (selector, ...paths) => dropFiles(page, selector, paths),
    dropText: (selector, text) => page.$eval(selector, dispatchDrop, text),
    async downloaded(action) {
      await action()
      const finished = () => {
        const names = readdirSync(downloads)
        return names.length === 1 && /\.(json|yaml)$/.test(names[0]) && statSync(join(downloads, names[0])).size > 0
      }
      await eventually(finished).toBe(true)
      const [name] = readdirSync(downloads)
      const text = readFileSync(join(downloads, name), 'utf8')
      rmSync(join(downloads, name))
      return { name, text }
    },
    download: async (selector) => (await user.downloaded(() => page.click(selector))).text,
  }
  return user
}

const DROP_FILES = {
  /** Through the browser's own input, as a file manager does. */
  async Chromium(page, selector, files) {
    const [session, target] = [await page.createCDPSession(), await page.$(selector)]
    await target.scrollIntoView()
    const drag = { ...(await target.clickablePoint()), data: { items: [], files, dragOperationsMask: 1 } }
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await session.send('Input.dispatchDragEvent', { type, ...drag })
  },
  /** WebDriver cannot drag from outside the browser. So an input opens the files, and the page's own events bring them. */
  async Firefox(page, selector, files) {
    const input = await page.evaluateHandle(() =>
      Object.assign(document.createElement('input'), { type: 'file', multiple: true }),
    )
    await input.uploadFile(...files)
    await page.$eval(selector, dispatchDrop, input)
  },
}

/** Runs in the page. The content is a text, or an input with files. */
function dispatchDrop(target, content) {
  const dataTransfer = new DataTransfer()
  if (typeof content === 'string') dataTransfer.setData('text/plain', content)
  else for (const file of content.files) dataTransfer.items.add(file)
  for (const type of ['dragover', 'drop'])
    target.dispatchEvent(new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }))
}
