import { randomUUID } from 'node:crypto'
import { mkdir, open, readdir, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { ToolsealError } from '../base/errors.js'
import { digestOf, type Records, type Versioned, visitEach } from './records.js'

const KEY_FOLDER = /^[\da-f]{32}$/
/** A version is the key's digest, the time of expiry, a nonce and the text's digest. */
const VERSION = /^([\da-f]{32})\.(\d+)\.[\da-f-]{36}\.([\da-f]{32})/
const SWEEP_EVERY_MS = 60_000

const hasExpired = (version: string): boolean => Number(VERSION.exec(version)?.[2]) <= Date.now()
/** Of open files or of memory, which says nothing of the record that was being read. */
const isShortage = (error: unknown): boolean =>
  ['EMFILE', 'ENFILE', 'ENOMEM'].includes((error as NodeJS.ErrnoException).code ?? '')

/**
 * Each version of a record is a file that never changes, and the key's own folder holds one empty file with the name of
 * the current one. Renaming that marker is the compare-and-swap: only one process can, and a name never comes back. So
 * there is no lock for a killed process to leave behind, and whatever it does leave has an expiry in its name.
 */
export function folderRecords(folder: string, prepare: () => Promise<void>): Records {
  let nextSweep = 0

  async function readAt(keyFolder: string): Promise<Versioned | undefined> {
    let markers = await namesIn(keyFolder)
    for (;;) {
      const [version, ...others] = markers
      if (version === undefined || (others.length === 0 && hasExpired(version))) return undefined
      const text = await readFile(join(folder, version), 'utf8').catch(ignoring('ENOENT'))
      if (others.length === 0 && text !== undefined && digestOf(text) === VERSION.exec(version)?.[3]) {
        return { text, version }
      }
      // Another process may have replaced it since the listing.
      const seen = markers.join()
      markers = await namesIn(keyFolder)
      if (markers.join() === seen) {
        const message = `The record ${keyFolder} is damaged. Restore the state folder, or delete the record to start it afresh.`
        throw new ToolsealError('state-unavailable', message)
      }
    }
  }

  /** A folder cannot be renamed onto one that holds a marker. */
  async function create(keyFolder: string, version: string): Promise<void> {
    for (const old of (await namesIn(keyFolder)).filter(hasExpired)) await remove(old)
    const draft = join(folder, `${version}.new`)
    try {
      await mkdir(draft, { mode: 0o700 })
      await writeFile(join(draft, version), '', { mode: 0o600 })
      await flush(draft)
      await rename(draft, keyFolder)
    } finally {
      await rm(draft, { recursive: true, force: true })
    }
  }

  async function remove(version: string): Promise<void> {
    const keyFolder = join(folder, version.slice(0, 32))
    await rm(join(keyFolder, version), { force: true })
    await rmdir(keyFolder).catch(ignoring('ENOENT', 'ENOTEMPTY', 'EEXIST'))
    await rm(join(folder, version), { recursive: true, force: true })
  }

  async function sweep(): Promise<void> {
    if (Date.now() < nextSweep) return
    nextSweep = Date.now() + SWEEP_EVERY_MS
    // A record that cannot be removed must not fail the call of another key, which only happened to sweep.
    for (const name of (await namesIn(folder)).filter(hasExpired)) await remove(name).catch(() => {})
  }

  return {
    read: (key) => readAt(join(folder, digestOf(key))),
    async replace(key, before, text, keptSeconds) {
      const keyFolder = join(folder, digestOf(key))
      if (before === undefined) await prepare()
      else if (hasExpired(before)) return false
      // It comes first, since it may free a full disk.
      await sweep()
      const version = [digestOf(key), Math.ceil(Date.now() + keptSeconds * 1000), randomUUID(), digestOf(text)].join(
        '.',
      )
      try {
        await writeFile(join(folder, version), text, { mode: 0o600, flush: true })
        await flush(folder)
        if (before === undefined) await create(keyFolder, version)
        else await rename(join(keyFolder, before), join(keyFolder, version))
      } catch (error) {
        await rm(join(folder, version), { force: true })
        return ignoring('ENOENT', 'ENOTEMPTY', 'EEXIST')(error) ?? false
      }
      await flush(before === undefined ? folder : keyFolder)
      if (before !== undefined) await rm(join(folder, before), { force: true })
      return true
    },
    async each(visit) {
      await sweep()
      const keyFolders = (await namesIn(folder))
        .filter((name) => KEY_FOLDER.test(name))
        .map((name) => join(folder, name))
      return visitEach(keyFolders, readAt, visit, isShortage)
    },
  }
}

async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(ignoring('ENOENT'))) ?? []
}

/** Makes a folder's entries outlast a loss of power. Windows cannot, and a folder that is gone has none. */
async function flush(folder: string): Promise<void> {
  const handle = await open(folder).catch(ignoring('ENOENT'))
  await handle
    ?.sync()
    .catch(ignoring('EPERM', 'EINVAL'))
    .finally(() => handle.close())
}

function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes((error as NodeJS.ErrnoException).code ?? '')) throw error
  }
}
