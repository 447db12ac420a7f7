import { counted, grouped } from '../../export/wording.js'
import { button, byId, el, fill, row } from '../dom.js'
import type { Engine } from '../engine.js'
import type { ToolQuery, ToolRow } from '../worker/rows.js'
import { annotationBadges, policyBadges, route } from './badges.js'
import { showTool } from './tool.js'

export function showTools(engine: Engine): Promise<void> {
  byId('tool-query').oninput = () => showPage(engine, 0)
  return showPage(engine, 0)
}

async function showPage(engine: Engine, page: number): Promise<void> {
  const text = byId<HTMLInputElement>('tool-search').value
  const show = byId<HTMLSelectElement>('tool-filter').value as ToolQuery['show']
  const { rows, offset, matches } = await engine.findTools({ text, show, page })
  const end = offset + rows.length
  const range = rows.length < matches ? `${grouped(offset + 1)}–${grouped(end)} of ` : ''
  fill(byId('tool-rows'), ...rows.map((tool) => toolRow(engine, tool)))
  fill(byId('tool-range'), matches > 0 ? range + counted(matches, 'tool') : 'No tool matches.')
  setPager('previous', offset > 0 ? () => showPage(engine, page - 1) : null)
  setPager('next', end < matches ? () => showPage(engine, page + 1) : null)
}

/** A `disabled` button would drop the keyboard's focus on the last page. */
function setPager(id: string, onclick: (() => void) | null): void {
  Object.assign(byId(id), { onclick, ariaDisabled: String(!onclick) })
}

function toolRow(engine: Engine, tool: ToolRow): HTMLElement {
  const name = button('button.link.tool-name', tool.name, async () =>
    showTool(tool, await engine.describeTool(tool.name)),
  )
  name.ariaHasPopup = 'dialog'
  return row(el('div', name, el('p.muted', tool.summary)), route(tool), annotationBadges(tool), policyBadges(tool))
}
