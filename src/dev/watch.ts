import { setTimeout as sleep } from 'node:timers/promises'
import { stampOf } from '../base/files.js'

const STILL_MS = 200
/** So that a few files are watched closely, and thousands at little cost. */
const POLL_MS_PER_FILE = 10

/** The files that builds have read or looked for. It polls, since an editor may replace a file and not write to it. */
export class Inputs {
  readonly #stamps = new Map<string, string>()

  /** Await it before the file is read, so that an edit during a build leads to another. */
  add = async (file: string): Promise<void> => {
    if (!this.#stamps.has(file)) this.#stamps.set(file, await stampOf([file]))
  }

  /** Gives the files that changed, each time that they lie still: half a configuration must not take over. */
  async *changes(stopping: AbortSignal): AsyncGenerator<string[]> {
    let before = ''
    const pause = (): number => (before ? STILL_MS : Math.min(STILL_MS, POLL_MS_PER_FILE * this.#stamps.size))
    while (await sleep(pause(), true, { signal: stopping }).catch(() => false)) {
      const now = await Promise.all(
        [...this.#stamps.keys()].map(async (file) => [file, await stampOf([file])] as const),
      )
      const changed = now.filter(([file, stamp]) => stamp !== this.#stamps.get(file))
      const isStill = String(changed) === before
      before = String(changed)
      if (changed.length === 0 || !isStill) continue
      for (const [file, stamp] of changed) this.#stamps.set(file, stamp)
      yield changed.map(([file]) => file)
    }
  }
}
