import { counted, grouped } from '../../base/text.js'
import type { Report } from '../../export/report.js'
import { baseUrlText } from '../../export/wording.js'
import { button, byId, el, facts, fill } from '../dom.js'
import { currentSession } from '../session.js'
import { buildCommand } from '../settings.js'
import { currentSource, type Source } from '../source.js'
import { download } from '../transfer.js'
import type { Compiled, Settings } from '../worker/index.js'

const MOST_URLS = 5

export function setUpOverview(): void {
  byId('download-manifest').onclick = async () => download((await currentSession()).compiled.manifest, 'manifest.json')
}

export function showOverview({ report, digest }: Compiled, source: Source, settings: Settings): void {
  fill(byId('api-title'), report.api.title || report.api.id, ' ', el('span.version', report.api.version))
  byId('no-tools').hidden = report.tools > 0
  showFigures(report)
  fill(
    byId('build'),
    facts([
      ...(report.baseUrls.length > 0 ? [['Base URL', baseUrls(report)]] : []),
      ['SHA-256', el('code', digest)],
      ['Command', el('div', el('code', buildCommand(source.file.name, settings)), commandNote(source))],
    ]),
  )
}

/** The command gives the digest only from the bytes that the page holds. */
function commandNote({ file, origin }: Source): HTMLElement {
  if (origin === 'chosen') return el('p.muted', `For ${file.name} as it was when you chose it.`)
  const save = button('button.link', `Save ${file.name}`, () => {
    const latest = currentSource()?.file ?? file
    download(latest, latest.name)
  })
  return el('p.muted', save, ' first: this text is only in the page.')
}

function showFigures({ tools, operations, skipped, policy, secrets, arguments: argumentCount }: Report): void {
  const reasons = skipped.map(({ reason, operations }) => `${grouped(operations.length)} ${reason}`).join(', ')
  const masked = secrets.length > 0 ? `; ${grouped(secrets.length)} with masks` : ''
  showFigure('operation-count', operations, reasons ? `skipped: ${reasons}` : 'none skipped')
  showFigure('tool-count', tools, `with ${counted(argumentCount, 'argument')}${masked}`)
  showFigure('grant-count', policy.deny, `${grouped(policy.allow)} open, ${grouped(policy.approval)} with approval`)
}

export function showFigure(id: string, value: number, note: string): void {
  fill(byId(id), grouped(value))
  fill(byId(`${id}-note`), note)
}

function baseUrls({ baseUrls: urls }: Report): HTMLElement {
  const lines = urls.slice(0, MOST_URLS).map(({ url, tools }) => {
    return el('div', el('code', baseUrlText(url)), urls.length > 1 && el('span.muted', ` · ${counted(tools, 'tool')}`))
  })
  return el(
    'div',
    ...lines,
    urls.length > MOST_URLS && `and ${grouped(urls.length - MOST_URLS)} more in the argument map`,
  )
}
