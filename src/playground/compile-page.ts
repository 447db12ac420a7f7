import { counted } from '../export/wording.js'
import { announce, byId, fill } from './dom.js'
import { Runner } from './engine.js'
import { buildCommand, currentSettings, setUpSettings } from './settings.js'
import { currentDescription, setUpSource } from './source.js'
import { showCosts } from './views/costs.js'
import { showExports } from './views/exports.js'
import { diagnosticGroups, showAdvice } from './views/notes.js'
import { showOverview } from './views/overview.js'
import { showTools } from './views/tools.js'

const STATES = ['welcome', 'failure', 'result'] as const
const runner = new Runner()

export function setUpCompilePage(): void {
  setUpSource(async (isTyped) => {
    await recompile()
    // On a narrow screen the outcome is below the inputs, out of sight.
    if (!isTyped) document.querySelector('#output > :not([hidden]) .title')?.scrollIntoView({ block: 'nearest' })
  })
  setUpSettings(recompile)
}

async function recompile(): Promise<void> {
  const description = currentDescription()
  if (!description) {
    runner.stop()
    return settle('welcome', '')
  }
  byId<HTMLDialogElement>('tool').close()
  setBusy(true)
  announce('Compiling.')
  const settings = currentSettings()
  const engine = runner.start()
  const outcome = await engine.open(description, settings)
  if (!outcome.ok) {
    const errors = counted(outcome.diagnostics.filter(({ severity }) => severity === 'error').length, 'error')
    fill(byId('failure-title'), `Not compiled: ${errors}`)
    fill(byId('errors'), ...diagnosticGroups(outcome.diagnostics))
    return settle('failure', `Not compiled: ${errors}.`)
  }
  const { report } = outcome.value
  showOverview(outcome.value, buildCommand(description.name, settings))
  showCosts(report)
  showAdvice(outcome.value)
  await showTools(engine)
  showExports(engine)
  settle('result', `Compiled ${counted(report.tools, 'tool')}.`)
}

function settle(state: (typeof STATES)[number], message: string): void {
  for (const id of STATES) byId(id).hidden = id !== state
  setBusy(false)
  announce(message)
}

function setBusy(isBusy: boolean): void {
  byId('output').ariaBusy = String(isBusy)
  byId('result').inert = isBusy
}
