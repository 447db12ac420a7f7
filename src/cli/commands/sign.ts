import { type Command, Option } from 'commander'
import { signManifestFile } from '../../seal/sign-file.js'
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
  const sealed = await signManifestFile(file, options, flags.append)
  if (flags.json) return printJson(sealed)
  print(
    `Sealed ${file} in ${sealed.seal}: ${describeClaims(sealed)}.`,
    `Signed by ${sealed.keyId}${sealed.signatures > 1 ? `; the seal has ${sealed.signatures} signatures` : ''}.`,
  )
}
