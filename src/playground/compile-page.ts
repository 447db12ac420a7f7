import { counted } from '../base/text.js'
import { announce, byId, fill } from './dom.js'
import { Runner } from './runner.js'
import { buildCommand, currentSettings, setUpSettings } from './settings.js'
import { currentDescription, setUpSource } from './source.js'
import { showExports } from './views/exports.js'
import { diagnosticGroups, showAdvice } from './views/notes.js'
import { showOverview } from './views/overview.js'
import { showTools } from './views/tools.js'

const STATES = ['welcome', 'failure', 'result'] as const
const runner = new Runner()

export function setUpCompilePage(): void {
  setUpSource(async (isTyped) => {
    await recompile()
    // On a narrow screen the result is below the inputs, out of sight.
    if (!isTyped) document.querySelector('#output > :not([hidden]) .title')?.scrollIntoView({ block: 'nearest' })
  })
  setUpSettings(recompile)
}

async function recompile(): Promise<void> {
  const description = currentDescription()
  if (!description) {
    runner.stop()
    return showState('welcome', '')
  }
  byId<HTMLDialogElement>('tool').close()
  setBusy(true)
  announce('Compiling.')
  const settings = currentSettings()
  const worker = runner.start()
  const result = await worker.open(description, settings)
  if (!result.ok) {
    const errors = counted(result.diagnostics.filter(({ severity }) => severity === 'error').length, 'error')
    fill(byId('failure-title'), `Not compiled: ${errors}`)
    fill(byId('errors'), ...diagnosticGroups(result.diagnostics))
    return showState('failure', `Not compiled: ${errors}.`)
  }
  const { report } = result.value
  showOverview(result.value, buildCommand(description.name, settings))
  showAdvice(result.value)
  await showTools(worker)
  showExports(worker)
  showState('result', `Compiled ${counted(report.tools, 'tool')}.`)
}

function showState(state: (typeof STATES)[number], message: string): void {
  for (const id of STATES) byId(id).hidden = id !== state
  setBusy(false)
  announce(message)
}

function setBusy(isBusy: boolean): void {
  byId('output').ariaBusy = String(isBusy)
  byId('result').inert = isBusy
}
