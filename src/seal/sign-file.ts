import { readBytes, writeAtomically } from '../base/files.js'
import { readSeal, sealFileOf } from '../verify/files.js'
import { type NewSeal, sealBytes } from './seal.js'
import { checkSignable } from './signable.js'
import type { SignOptions } from './types.js'
import { recoverSealed } from './write-sealed.js'

/** Writes the seal beside the manifest, and returns its file and what it says. */
export async function signManifestFile(
  file: string,
  options: SignOptions,
  append = false,
): Promise<Omit<NewSeal, 'text'> & { seal: string }> {
  const { bytes, api } = checkSignable(readBytes(file, 'the manifest'), file)
  const seal = sealFileOf(file)
  await recoverSealed(file)
  const { text, ...facts } = await sealBytes(bytes, api, { ...options, append: append ? readSeal(seal) : undefined })
  await writeAtomically(seal, text)
  return { seal, ...facts }
}
