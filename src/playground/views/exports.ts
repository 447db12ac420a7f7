import { counted } from '../../base/text.js'
import { PROVIDERS } from '../../export/formats.js'
import { FORMATS, type Format, type Mode } from '../../export/index.js'
import { byId, el, fill, LONGEST_TEXT } from '../dom.js'
import type { RemoteWorker } from '../runner.js'
import { copy, download, sizeOf } from '../transfer.js'
import type { Exported } from '../worker/index.js'
import { highlighted } from './long-content.js'
import { diagnosticGroups } from './notes.js'

const format = fill(
  byId<HTMLSelectElement>('export-format'),
  ...FORMATS.map((name) => new Option(name === 'map' ? 'Argument map' : PROVIDERS[name].label, name)),
)
const mode = byId<HTMLSelectElement>('export-mode')
const strict = byId<HTMLInputElement>('export-strict')
let latest = 0

/** Nothing is exported until the tab is opened. */
export function showExports(worker: RemoteWorker): void {
  const refresh = (): Promise<void> => showExport(worker)
  byId('export-options').onchange = refresh
  byId('exports-tab').onclick = refresh
  if (!byId('exports').hidden) refresh()
}

async function showExport(worker: RemoteWorker): Promise<void> {
  const request = ++latest
  const name = format.value as Format
  strict.disabled = name === 'map' || !PROVIDERS[name].strictMode
  byId('export-result').hidden = true
  fill(byId('export-notes'))
  fill(byId('export-status'), 'Exporting…')

  const result = await worker.exportAs({
    format: name,
    mode: mode.value as Mode,
    strict: strict.checked && !strict.disabled,
  })
  // A character takes at most three bytes.
  const start = result.ok ? await result.value.file.slice(0, 3 * LONGEST_TEXT + 1).text() : ''
  if (request !== latest) return
  fill(byId('export-notes'), ...diagnosticGroups((result.ok ? result.value : result).diagnostics))
  if (result.ok) showResult(result.value, start, `tools.${name}.json`)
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
