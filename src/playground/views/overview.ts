import type { Report } from '../../export/index.js'
import { baseUrlText, counted, grouped } from '../../export/wording.js'
import { byId, el, facts, fill } from '../dom.js'
import { download } from '../transfer.js'
import type { Compiled } from '../worker/session.js'

const MOST_URLS = 5

export function showOverview({ report, manifest, digest }: Compiled, command: string): void {
  fill(byId('api-title'), report.api.title || report.api.id, ' ', el('span.version', report.api.version))
  fill(byId('figures'), ...figures(report))
  fill(
    byId('build'),
    facts([
      ['Base URL', baseUrls(report)],
      ['SHA-256', el('code', digest)],
      ['Command', el('code', command)],
    ]),
  )
  byId('download-manifest').onclick = () => download(manifest, 'manifest.json')
}

function figures({ tools, operations, skipped, policy, formats, arguments: argumentCount }: Report): HTMLElement[] {
  const reasons = skipped.map(({ reason, operations }) => `${grouped(operations.length)} ${reason}`).join(', ')
  return [
    figure('Operations', operations, reasons ? `skipped: ${reasons}` : 'none skipped'),
    figure('Tools', tools, `with ${counted(argumentCount, 'argument')}`),
    figure('Need a grant', policy.deny, `${grouped(policy.allow)} open, ${grouped(policy.approval)} with approval`),
    figure('Tokens', Math.max(...formats.map(({ tokens }) => tokens)), 'estimated, largest format'),
  ]
}

function figure(label: string, value: number, note: string): HTMLElement {
  return el('div', el('dt', label), el('dd.value', grouped(value)), el('dd.muted', note))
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
