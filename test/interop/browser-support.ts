// Puppeteer drives both browsers. Playwright cannot drive a stock Firefox.
import { execFileSync } from 'node:child_process'
import { createRequire } from 'node:module'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished } from 'vitest'

export const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url))
export const eventually = (read) => expect.poll(read, { timeout: 30_000, interval: 20 })

const installed = createRequire(inProject('.interop/browser/'))
const which = (command) => execFileSync('which', [command], { encoding: 'utf8' }).trim()

const OFFLINE = ['--disable-quic', '--disable-background-networking', '--disable-component-update', '--disable-sync']

const LAUNCH = {
  Chromium: ({ downloadPath, isDark }) => ({
    executablePath: which('chromium'),
    args: ['--no-sandbox', '--disable-gpu', `--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`, ...OFFLINE],
    downloadBehavior: downloadPath && { policy: 'allow', downloadPath },
  }),
  Firefox: ({ downloadPath, isDark }) => ({
    browser: 'firefox',
    executablePath: which('firefox-esr'),
    extraPrefsFirefox: {
      'browser.download.folderList': 2,
      'browser.download.dir': downloadPath,
      'browser.download.alwaysOpenPanel': false,
      'layout.css.prefers-color-scheme.content-override': isDark ? 0 : 1,
    },
  }),
}
export const BROWSERS = Object.keys(LAUNCH)

export function launch(name, options = {}) {
  return installed('puppeteer-core').launch({ defaultViewport: { width: 1280, height: 900 }, ...LAUNCH[name](options) })
}

/** The test fails if its page throws or logs an error that is not expected. */
export async function newPage(context, { viewport, expectedErrors = /^$/ } = {}) {
  const [page, errors] = [await context.newPage(), []]
  page.on('pageerror', (error) => errors.push(error.message))
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
  // Firefox does not pass its own reports of these to the driver.
  await page.evaluateOnNewDocument(() =>
    addEventListener('securitypolicyviolation', (event) =>
      console.error(`Content Security Policy: ${event.blockedURI}`),
    ),
  )
  if (viewport) await page.setViewport(viewport)
  onTestFinished(async () => {
    await page.close()
    expect(errors.filter((error) => !expectedErrors.test(error))).toEqual([])
  })
  return page
}

/** The values or texts that a person sees. */
export const textsOf = (page, selector) =>
  page.$$eval(selector, (all) =>
    // biome-ignore lint/performance/useDomNodeTextContent: it leaves out what is hidden
    all.filter((node) => node.checkVisibility()).map((node) => node.value || node.innerText),
  )

/** What axe finds, and whatever is wider than the window. */
export async function barriersIn(page) {
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(installed('axe-core').source)
  const { violations } = await page.evaluate(
    'axe.run({ preload: false, resultTypes: ["violations"] }).then(({ violations }) => ({ violations }))',
  )
  const widths = await page.$$eval('html, dialog', (all) => all.map((node) => node.scrollWidth))
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    ...widths.filter((width) => width > page.viewport().width).map((width) => `${width} pixels wide`),
  ]
}
