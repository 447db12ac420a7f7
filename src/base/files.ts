import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, ToolsealError } from './errors.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'it would pass the limit on the size of a file',
}

export function causeOf(error: unknown): string {
  return CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
}

/** `what` names the file's role in the error, such as "the manifest". */
export function readBytes(file: string, what: string): Uint8Array {
  try {
    return readFileSync(file)
  } catch (error) {
    throw new ToolsealError('file-unreadable', `Cannot read ${what}: ${causeOf(error)}.`, { file })
  }
}

export function readText(file: string, what: string): string {
  return new TextDecoder().decode(readBytes(file, what))
}

/** Replaces the file in one step, so that a reader never sees half of it. On failure it stays as it was. */
export async function writeAtomically(file: string, content: Uint8Array | string): Promise<void> {
  // A name of its own, so that two writers cannot mix their bytes.
  const staged = `${targetOf(file)}.${Math.random().toString(36).slice(2)}.tmp`
  stage(file, content, staged)
  try {
    commit(file, staged)
  } catch (error) {
    rmSync(staged, { force: true })
    throw error
  }
}

/** Where the next content of `file` waits when it must be found again after a crash. */
export function stagedFileOf(file: string): string {
  return `${targetOf(file)}.staged`
}

/** Puts the next content of `file` on the disk, whole, with the file's mode and owner. */
export function stage(file: string, content: Uint8Array | string, staged = stagedFileOf(file)): void {
  try {
    mkdirSync(dirname(file), { recursive: true })
    const earlier = statSync(file, { throwIfNoEntry: false })
    // A rename would replace a device such as /dev/null.
    if (earlier && !earlier.isFile()) throw new Error(earlier.isDirectory() ? CAUSES.EISDIR : 'it is not a plain file')
    rmSync(staged, { force: true })
    createFile(staged, content, earlier?.mode, earlier)
  } catch (error) {
    throw unwritable(file, error)
  }
}

/** Makes the staged content that of `file`. */
export function commit(file: string, staged = stagedFileOf(file)): void {
  try {
    renameSync(staged, targetOf(file))
  } catch (error) {
    throw unwritable(file, error)
  }
  syncFolder(dirname(staged))
}

/** Writes a new file whole, or leaves none. */
export function createFile(file: string, content: Uint8Array | string, mode?: number, like?: Stats): void {
  const descriptor = openSync(file, 'wx', mode)
  try {
    if (like) {
      ifSupported(() => fchownSync(descriptor, like.uid, like.gid))
      ifSupported(() => fchmodSync(descriptor, like.mode))
    }
    // Unlike `writeSync`, this goes on after a short write, and so meets its cause.
    writeFileSync(descriptor, content)
    fsyncSync(descriptor)
  } catch (error) {
    rmSync(file, { force: true })
    throw error
  } finally {
    closeSync(descriptor)
  }
}

/** A symbolic link stays, and the file that it leads to is replaced. */
function targetOf(file: string): string {
  return existsSync(file) ? realpathSync(file) : file
}

/** A rename survives a power cut only once its folder is on the disk. */
function syncFolder(folder: string): void {
  ifSupported(() => {
    const descriptor = openSync(folder, 'r')
    ifSupported(() => fsyncSync(descriptor))
    closeSync(descriptor)
  })
}

/** Only root may give a file away, and not every system has modes or can sync a folder. */
function ifSupported(step: () => void): void {
  try {
    step()
  } catch {}
}

function unwritable(file: string, error: unknown): ToolsealError {
  return new ToolsealError('file-unwritable', `Cannot write the file: ${causeOf(error)}.`, { file })
}
