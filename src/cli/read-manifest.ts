import { readBytes } from '../base/files.js'
import { parseManifest } from '../manifest/read.js'
import type { Manifest } from '../manifest/types.js'

/** For commands that only look at a manifest. It does not check the seal. */
export function readManifest(file: string): Manifest {
  return parseManifest(readBytes(file, 'the manifest'), file)
}
