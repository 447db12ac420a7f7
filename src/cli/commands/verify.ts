import type { Command } from 'commander'
import { verifyManifestFile } from '../../verify/files.js'
import { addTrustFlags, describeClaims, exitNoIfUnverified, type TrustFlags, trustOptions } from '../flags/trust.js'
import { type OutputFlags, print, printJson } from '../output.js'

export function define(command: Command): void {
  addTrustFlags(command.argument('<manifest>').usage('<manifest> --trust <file|dir...> [options]')).action(verify)
}

async function verify(file: string, flags: TrustFlags & OutputFlags): Promise<void> {
  const { seal } = await verifyManifestFile(file, trustOptions(flags)).catch(exitNoIfUnverified)
  if (flags.json) return printJson({ verified: true, ...seal })
  print(`Verified ${file}: ${describeClaims(seal)}.`, `Signed by ${seal.keyIds.join(', ')}.`)
}
