import { type Command, Option } from 'commander'
import { readBytes, writeAtomically } from '../../base/files.js'
import { sealBytes } from '../../seal/seal.js'
import { checkSignable } from '../../seal/signable.js'
import { recoverSealed } from '../../seal/write-sealed.js'
import { readSeal, sealFileOf } from '../../verify/files.js'
import { addSigningFlags, refuseMissingKey, type SigningFlags, signingOptions } from '../flags/signing.js'
import { describeClaims } from '../flags/trust.js'
import { type OutputFlags, print, printJson } from '../output.js'

export function define(command: Command): void {
  addSigningFlags(command.argument('<manifest>'))
    .addOption(new Option('--append', 'add a signature to the existing seal').conflicts(['expires', 'serial']))
    .action(sign)
}

async function sign(file: string, flags: SigningFlags & { append?: boolean } & OutputFlags): Promise<void> {
  const options = signingOptions(flags) ?? refuseMissingKey()
  const { bytes, api } = checkSignable(readBytes(file, 'the manifest'), file)
  const sealFile = sealFileOf(file)
  await recoverSealed(file)
  const append = flags.append ? readSeal(sealFile) : undefined
  const { text, ...sealed } = await sealBytes(bytes, api, { ...options, append })
  await writeAtomically(sealFile, text)
  if (flags.json) return printJson({ seal: sealFile, ...sealed })
  print(
    `Sealed ${file} in ${sealFile}: ${describeClaims(sealed)}.`,
    `Signed by ${sealed.keyId}${sealed.signatures > 1 ? `; the seal has ${sealed.signatures} signatures` : ''}.`,
  )
}
