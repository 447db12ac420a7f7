import { PROVIDERS } from '../../export/formats.js'
import { FORMATS, type Format, type Mode } from '../../export/index.js'
import { counted } from '../../export/wording.js'
import { byId, el, fill, LONGEST_TEXT } from '../dom.js'
import type { Engine } from '../engine.js'
import { copy, download, sizeOf } from '../transfer.js'
import type { Exported } from '../worker/session.js'
import { highlighted } from './json.js'
import { diagnosticGroups } from './notes.js'

const format = fill(
  byId<HTMLSelectElement>('export-format'),
  ...FORMATS.map((name) => new Option(name === 'map' ? 'Argument map' : PROVIDERS[name].label, name)),
)
const mode = byId<HTMLSelectElement>('export-mode')
const strict = byId<HTMLInputElement>('export-strict')
let latest = 0

/** Nothing is exported until the tab is opened. */
export function showExports(engine: Engine): void {
  const refresh = (): Promise<void> => showExport(engine)
  byId('export-options').onchange = refresh
  byId('exports-tab').onclick = refresh
  if (!byId('exports').hidden) refresh()
}

async function showExport(engine: Engine): Promise<void> {
  const request = ++latest
  const name = format.value as Format
  strict.disabled = name === 'map' || !PROVIDERS[name].strictMode
  byId('export-result').hidden = true
  fill(byId('export-notes'))
  fill(byId('export-status'), 'Exporting…')

  const outcome = await engine.exportAs({
    format: name,
    mode: mode.value as Mode,
    strict: strict.checked && !strict.disabled,
  })
  // A character takes at most three bytes.
  const start = outcome.ok ? await outcome.value.file.slice(0, 3 * LONGEST_TEXT + 1).text() : ''
  if (request !== latest) return
  fill(byId('export-notes'), ...diagnosticGroups((outcome.ok ? outcome.value : outcome).diagnostics))
  if (outcome.ok) showResult(outcome.value, start, `tools.${name}.json`)
  else fill(byId('export-status'), 'Not exported.')
}

function showResult({ file, tools }: Exported, start: string, fileName: string): void {
  const cut = start.length > LONGEST_TEXT && el('span.muted', ' · The start is shown. Copy or download it all.')
  fill(byId('export-status'), `${counted(tools, 'tool')}, ${sizeOf(file)}`, cut)
  fill(byId('export-name'), fileName)
  fill(byId('export-preview'), highlighted(start))
  byId('copy-export').onclick = () => copy(file, byId('copy-export'))
  byId('download-export').onclick = () => download(file, fileName)
  byId('export-result').hidden = false
}
