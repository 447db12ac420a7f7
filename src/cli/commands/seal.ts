import { type Command, Option } from 'commander'
import { outputPath, print, printJson } from '../output.js'
import {
  addSigningOptions,
  describeClaims,
  refuseMissingKey,
  type SigningFlags,
  signingOptions,
} from '../signing-key.js'
import { addTrustOptions, exitNoIfUnverified, type TrustFlags, trustOptions } from '../trust-options.js'

interface Json {
  json?: boolean
}

export function addSealCommands(parent: Command): void {
  parent
    .command('keygen')
    .description('make an Ed25519 key pair')
    .option('-o, --out <name>', 'write NAME.key and NAME.pub', outputPath, 'keys/signing')
    .action(keygen)
  addSigningOptions(parent.command('sign').description('seal a manifest, in MANIFEST.sig').argument('<manifest>'))
    .addOption(new Option('--append', 'add a signature to the existing seal').conflicts(['expires', 'serial']))
    .action(sign)
  addTrustOptions(parent.command('verify').description("check a manifest's seal").argument('<manifest>'))
    .usage('<manifest> --trust <file|dir...> [options]')
    .action(verify)
}

async function keygen({ out, json }: { out: string } & Json): Promise<void> {
  const { writeKeyFiles } = await import('../../seal/key-files.js')
  const files = await writeKeyFiles(out.replace(/\.(key|pub)$/, ''))
  if (json) return printJson(files)
  print(
    `Private key: ${files.privateKeyFile} (keep it secret; ${files.ignoreFile ? `added to ${files.ignoreFile}` : 'git ignores it'})`,
    `Public key:  ${files.publicKeyFile} (give it to whatever checks this key's signatures)`,
    `Key id:      ${files.keyId}`,
  )
}

async function sign(file: string, flags: SigningFlags & { append?: boolean } & Json): Promise<void> {
  const options = (await signingOptions(flags)) ?? refuseMissingKey()
  const { signManifestFile } = await import('../../seal/sign-file.js')
  const sealed = await signManifestFile(file, options, flags.append)
  if (flags.json) return printJson(sealed)
  print(
    `Sealed ${file} in ${sealed.seal}: ${describeClaims(sealed)}.`,
    `Signed by ${sealed.keyId}${sealed.signatures > 1 ? `; the seal has ${sealed.signatures} signatures` : ''}.`,
  )
}

async function verify(file: string, flags: TrustFlags & Json): Promise<void> {
  const { verifyManifestFile } = await import('../../verify/files.js')
  const { seal } = await verifyManifestFile(file, trustOptions(flags)).catch(exitNoIfUnverified)
  if (flags.json) return printJson({ verified: true, ...seal })
  print(`Verified ${file}: ${describeClaims(seal)}.`, `Signed by ${seal.keyIds.join(', ')}.`)
}
