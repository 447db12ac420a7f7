// Two files cannot be replaced in one step. So a copy of the new seal is staged under a fixed name until both are in
// place: whenever the process dies, the manifest verifies with its seal or with that copy.
import { existsSync, rmSync } from 'node:fs'
import { sha256 } from '../base/digest.js'
import { attempt } from '../base/errors.js'
import { readBytes, removeAbandoned, replaceWith, writeAtomically, writeBeside } from '../base/files.js'
import { parseEnvelope } from '../verify/envelope.js'
import { sealFileOf, stagedSealOf } from '../verify/files.js'
import { parseStatement } from '../verify/statement.js'

/** Replaces a manifest and its seal as one result. On failure both stay as they were. `recoverSealed` comes first. */
export async function writeSealed(file: string, manifest: Uint8Array, seal: string): Promise<void> {
  const sealFile = sealFileOf(file)
  const staged = stagedSealOf(sealFile)
  let undo = async (): Promise<void> => {}
  try {
    const [newManifest, newSeal] = [writeBeside(file, manifest), writeBeside(sealFile, seal)]
    const earlier = existsSync(file) ? readBytes(file, 'the earlier manifest') : undefined
    replaceWith(staged, writeBeside(sealFile, seal))
    replaceWith(file, newManifest)
    undo = async () => (earlier ? writeAtomically(file, earlier) : rmSync(file))
    replaceWith(sealFile, newSeal)
  } catch (error) {
    for (const each of [file, sealFile]) removeAbandoned(each)
    // Should this fail too, the staged seal stays, and with it a pair that verifies.
    await undo()
    if (existsSync(staged)) rmSync(staged, { force: true })
    throw error
  }
  rmSync(staged, { force: true })
}

/** Finishes a `writeSealed` that died between the manifest and the seal, and clears away what any other left. */
export async function recoverSealed(file: string): Promise<void> {
  const sealFile = sealFileOf(file)
  const staged = stagedSealOf(sealFile)
  for (const each of [file, sealFile]) removeAbandoned(each)
  if (!existsSync(staged)) return
  const digest = existsSync(file) ? await sha256(readBytes(file, 'the manifest')) : undefined
  const seal = sealFor(digest, staged)
  if (seal && !sealFor(digest, sealFile)) await writeAtomically(sealFile, seal)
  rmSync(staged, { force: true })
}

/** The file's bytes, if it is a seal of this digest. */
function sealFor(digest: string | undefined, sealFile: string): Uint8Array | undefined {
  return attempt([], () => {
    const seal = readBytes(sealFile, 'the seal')
    return parseStatement(parseEnvelope(seal).payload).digest === digest ? seal : undefined
  })
}
