import { byId, el, facts, fill, row } from '../dom.js'
import type { ToolRow } from '../worker/rows.js'
import type { ToolDetails } from '../worker/session.js'
import { route } from './badges.js'
import { inBatches } from './batches.js'
import { highlighted } from './json.js'

export function showTool(tool: ToolRow, { description, tables, inputSchema }: ToolDetails): void {
  const dialog = byId<HTMLDialogElement>('tool')
  fill(byId('tool-title'), tool.name)
  fill(byId('tool-route'), route(tool))
  fill(
    byId('tool-details'),
    el('p.prose', description || 'No description.'),
    el('h3', 'Policy'),
    facts(tables.policy),
    el('h3', 'Why'),
    table(['Source', 'Found', 'Effect'], tables.reasons),
    el('h3', 'Arguments'),
    tables.arguments.length > 0 ? table(['Name', 'Type', 'Use', 'Sent as'], tables.arguments) : el('p', 'None.'),
    el('h3', 'Request'),
    facts(tables.request),
    el('h3', 'Input schema, as exported'),
    el('pre.json', highlighted(inputSchema)),
  )
  byId('close-tool').onclick = () => dialog.close()
  dialog.showModal()
  dialog.scrollTo(0, 0)
}

function table(headings: string[], rows: string[][]): HTMLElement {
  const body = el('tbody')
  const head = el('thead', el('tr', ...headings.map((heading) => el('th', heading))))
  const more = inBatches(body, rows, (cells) => row(...cells))
  return el('div', el('table', head, body), more)
}
