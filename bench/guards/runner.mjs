// Runs in Vitest's workers. Without a plan it records which guards each test makes fire. With one it repeats a test
// once for each of its guards, with that guard out, so that a test file is loaded once for all of them.
import { setMaxListeners } from 'node:events'
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { TestRunner } from 'vitest'
import './loopback.mjs'

const folder = process.env.GUARDS_FOLDER
const plan = JSON.parse(readFileSync(join(folder, 'plan.json'), 'utf8'))
const killFile = (id) => join(folder, `killed-${id}`)
/** Taken before a test can fake the clock. */
const now = performance.now.bind(performance)
/** A limit that is out may leave a loop running, which no timer can stop. */
const LONGEST_LOOP_MS = 20_000

let trial = { fired: new Set() }

function guardFires(id) {
  trial.fired.add(id)
  if (id !== trial.out) return true
  trial.outSince ??= now()
  if (now() - trial.outSince > LONGEST_LOOP_MS) throw new Error('Without its guard, this does not end.')
  return false
}

Object.assign(globalThis, {
  guardFires,
  guardValue: (made) => (made ? made[0] : undefined),
  guardCondition: (id, when, value) => (Boolean(value) !== when || guardFires(id) ? value : !when),
  guardLimit(id, check) {
    try {
      check()
    } catch (error) {
      if (guardFires(id)) throw error
    }
  },
})

export default class GuardRunner extends TestRunner {
  async onBeforeRunTask(test) {
    if (plan?.[test.id]) test.repeats = plan[test.id].length * 2 - 1
    else if (plan) test.mode = 'skip'
    setMaxListeners(0, test.context.signal)
    await super.onBeforeRunTask(test)
  }

  /** Each guard has two turns. The second, with the guard back, shows that a failure in the first was its doing. */
  onBeforeTryTask(test, { repeats }) {
    const id = plan?.[test.id][repeats >> 1]
    const turn = repeats % 2 ? { suspect: id, isIdle: !trial.isNoticed } : { out: id, isIdle: existsSync(killFile(id)) }
    trial = { ...turn, fired: new Set(), start: now() }
    Object.assign(test.result, { state: 'run', errors: undefined })
    super.onBeforeTryTask(test)
  }

  async runTask(test) {
    if (!trial.isIdle) await TestRunner.getTestFn(test)()
  }

  onAfterRetryTask(test) {
    const { out, suspect, isIdle, fired, start } = trial
    const hasPassed = test.result.state === 'pass'
    const file = relative('.', test.file.filepath)
    if (!plan) {
      const record = { id: test.id, file, name: test.name, hasPassed, ms: now() - start, fired: [...fired] }
      appendFileSync(join(folder, 'tests.jsonl'), `${JSON.stringify(record)}\n`)
    }
    if (suspect !== undefined && !isIdle && hasPassed) writeFileSync(killFile(suspect), `${file}: ${test.name}`)
    trial = { fired: new Set(), isNoticed: !hasPassed && fired.has(out) }
  }
}
