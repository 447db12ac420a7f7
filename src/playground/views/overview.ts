import { counted, grouped } from '../../base/text.js'
import { PROVIDERS, WAYS_TO_NARROW } from '../../export/formats.js'
import type { Cost, Report } from '../../export/report.js'
import { baseUrlText } from '../../export/wording.js'
import { byId, el, facts, fill, row } from '../dom.js'
import { download } from '../transfer.js'
import type { Compiled } from '../worker/index.js'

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
  showCosts(report)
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

function showCosts({ formats, costliest }: Report): void {
  const excesses = formats.flatMap(({ excess }) => excess ?? [])
  fill(byId('excess'), excesses.length > 0 && el('p.callout.warn', [...excesses, WAYS_TO_NARROW].join(' ')))
  fill(byId('format-costs'), ...costRows(formats.map((cost) => ({ ...cost, name: PROVIDERS[cost.format].label }))))
  fill(byId('tool-costs'), ...costRows(costliest))
}

function costRows(costs: (Cost & { name: string })[]): HTMLElement[] {
  const most = Math.max(...costs.map(({ characters }) => characters))
  return costs.map(({ name, characters, tokens }) => {
    const bar = el('span.bar')
    bar.style.width = `${(100 * characters) / most}%`
    return row(el('div', name, bar), grouped(characters), grouped(tokens))
  })
}
