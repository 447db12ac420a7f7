import {
  closeSync,
  fdatasyncSync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname } from 'node:path'

const CHUNK = 1024 * 1024
const NO_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG']

/**
 * Copies a deleted log from its open descriptor to `file`, and sets aside whatever has taken its place. It says
 * whether the records could be saved, and throws if a later try may do better.
 */
export function writeBack(descriptor: number, size: number, file: string): boolean {
  mkdirSync(dirname(file), { recursive: true })
  if (statSync(file, { throwIfNoEntry: false })?.size) renameSync(file, `${file}.replaced-${Date.now()}`)
  if (fstatSync(descriptor).size < size) return false
  const draft = `${file}.restoring`
  try {
    copy(descriptor, size, draft)
    renameSync(draft, file)
    return true
  } catch (error) {
    rmSync(draft, { force: true })
    if (!NO_ROOM.includes((error as NodeJS.ErrnoException).code ?? '')) throw error
    // A log that was deleted from a full disk holds the only room there is for its successor.
    ftruncateSync(descriptor, 0)
    return false
  }
}

function copy(source: number, size: number, file: string): void {
  const chunk = Buffer.allocUnsafe(CHUNK)
  const target = openSync(file, 'w', 0o600)
  try {
    for (let position = 0; position < size; ) {
      const length = readSync(source, chunk, 0, Math.min(CHUNK, size - position), position)
      if (length === 0) throw new Error('another program has cut it')
      writeFileSync(target, chunk.subarray(0, length))
      position += length
    }
    fdatasyncSync(target)
  } finally {
    closeSync(target)
  }
}
