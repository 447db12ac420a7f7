import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsyncSync,
  mkdirSync,
  openSync,
  promises,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs'
import { basename, dirname, join } from 'node:path'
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
  replaceWith(file, writeBeside(file, content))
}

/** Puts the next content of `file` on the disk, whole and with the file's mode and owner, and returns where. */
export function writeBeside(file: string, content: Uint8Array | string): string {
  try {
    mkdirSync(dirname(file), { recursive: true })
    const earlier = statSync(file, { throwIfNoEntry: false })
    // A rename would replace a device such as /dev/null.
    if (earlier && !earlier.isFile()) throw new Error(earlier.isDirectory() ? CAUSES.EISDIR : 'it is not a plain file')
    const temporary = `${targetOf(file)}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`
    createFile(temporary, content, earlier?.mode, earlier)
    return temporary
  } catch (error) {
    throw unwritable(file, error)
  }
}

/** Renames what `writeBeside` wrote to `file`, or removes it. */
export function replaceWith(file: string, temporary: string): void {
  try {
    renameSync(temporary, targetOf(file))
  } catch (error) {
    rmSync(temporary, { force: true })
    throw unwritable(file, error)
  }
  syncFolder(dirname(temporary))
}

/** Removes what `writeBeside` wrote for this file, unless another process may still rename it. */
export function removeAbandoned(file: string): void {
  const target = targetOf(file)
  ifPossible(() => {
    for (const name of readdirSync(dirname(target))) {
      const [, owner, pid] = /^(.*)\.(\d+)-[\da-z]*\.tmp$/.exec(name) ?? []
      if (owner === basename(target) && !isOtherProcess(Number(pid))) rmSync(join(dirname(target), name))
    }
  })
}

function isOtherProcess(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return pid !== process.pid && process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

/** Writes a new file whole, or leaves none. */
export function createFile(file: string, content: Uint8Array | string, mode?: number, like?: Stats): void {
  const descriptor = openSync(file, 'wx', mode)
  try {
    if (like) {
      ifPossible(() => fchownSync(descriptor, like.uid, like.gid))
      ifPossible(() => fchmodSync(descriptor, like.mode))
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
export function targetOf(file: string): string {
  return existsSync(file) ? realpathSync(file) : file
}

/** A rename survives a power cut only once its folder is on the disk. */
function syncFolder(folder: string): void {
  ifPossible(() => {
    const descriptor = openSync(folder, 'r')
    ifPossible(() => fsyncSync(descriptor))
    closeSync(descriptor)
  })
}

/** For steps that the content does not depend on. Only root may give a file away, and Windows syncs no folder. */
function ifPossible(step: () => void): void {
  try {
    step()
  } catch {}
}

function unwritable(file: string, error: unknown): ToolsealError {
  return new ToolsealError('file-unwritable', `Cannot write the file: ${causeOf(error)}.`, { file })
}

/** Differs once any of the files has been written, replaced, made or removed. */
export async function stampOf(files: string[]): Promise<string> {
  const stamps = files.map((file) =>
    promises.stat(file).then(({ ino, size, mtimeMs, ctimeMs }) => [ino, size, mtimeMs, ctimeMs], messageOf),
  )
  return JSON.stringify(await Promise.all(stamps))
}
