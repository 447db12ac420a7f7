import { PROVIDERS, WAYS_TO_NARROW } from '../../export/formats.js'
import type { Cost, Report } from '../../export/report.js'
import { grouped } from '../../export/wording.js'
import { byId, el, fill, row } from '../dom.js'

export function showCosts({ formats, costliest }: Report): void {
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
