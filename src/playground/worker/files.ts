import { ToolsealError } from '../../base/errors.js'

export async function bytesOf(file: File): Promise<Uint8Array> {
  try {
    return new Uint8Array(await file.arrayBuffer())
  } catch {
    const message = 'Cannot read the file: it is a folder, or has changed since it was chosen. Choose it again.'
    throw new ToolsealError('file-unreadable', message, { file: file.name })
  }
}
