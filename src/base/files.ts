import { mkdirSync, readFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { messageOf, ToolsealError } from './errors.js'

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'permission is denied',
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

/** Replaces the file in one step, so that a reader never sees half of it. */
export async function writeAtomically(file: string, content: Uint8Array | string): Promise<void> {
  const { default: writeFileAtomic } = await import('write-file-atomic')
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileAtomic.sync(file, content as Buffer | string)
  } catch (error) {
    throw new ToolsealError('file-unwritable', `Cannot write the file: ${causeOf(error)}.`, { file })
  }
}
