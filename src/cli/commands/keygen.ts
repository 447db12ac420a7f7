import type { Command } from 'commander'
import { writeKeyFiles } from '../../seal/key-files.js'
import { outputPath } from '../flags/values.js'
import { type OutputFlags, print, printJson } from '../output.js'

export function define(command: Command): void {
  command.option('-o, --out <name>', 'write NAME.key and NAME.pub', outputPath, 'keys/signing').action(keygen)
}

async function keygen({ out, json }: { out: string } & OutputFlags): Promise<void> {
  const files = await writeKeyFiles(out.replace(/\.(key|pub)$/, ''))
  if (json) return printJson(files)
  print(
    `Private key: ${files.privateKeyFile} (keep it secret; ${files.ignoreFile ? `added to ${files.ignoreFile}` : 'git ignores it'})`,
    `Public key:  ${files.publicKeyFile} (give it to whatever checks this key's signatures)`,
    `Key id:      ${files.keyId}`,
  )
}
