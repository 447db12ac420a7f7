import { existsSync } from 'node:fs'
import type { Command } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readBytes } from '../../base/files.js'
import { parsePrivateKey } from '../../seal/keys.js'
import type { SignOptions } from '../../seal/types.js'
import { wholeNumber } from './values.js'

const KEY_VARIABLE = 'TOOLSEAL_SIGNING_KEY'

export interface SigningFlags {
  key?: string
  expires?: string
  serial?: number
}

/** Adds the flags of every command that signs. */
export function addSigningFlags(command: Command): Command {
  return command
    .option('--key <file>', `the private key to sign with (default: the PEM text in ${KEY_VARIABLE})`)
    .option('--expires <duration>', 'how long the seal lasts, such as 12h or 30d (default: for ever)')
    .option('--serial <n>', 'the serial that --min-serial checks (default: the time, in seconds)', wholeNumber())
}

/** What to sign with, or nothing where there is no key and no flag that needs one. */
export function signingOptions(flags: SigningFlags, configuredKey?: string): SignOptions | undefined {
  const { key: file = process.env[KEY_VARIABLE] ? undefined : existing(configuredKey), expires, serial } = flags
  // An error about a missing file would print its name, and so the key.
  if (file?.includes('PRIVATE KEY-----')) {
    throw new ToolsealError('private-key-invalid', `--key takes a file. Put the key's text in ${KEY_VARIABLE}.`)
  }
  const key = file === undefined ? process.env[KEY_VARIABLE] : readBytes(file, 'the signing key')
  if (!key) return expires === undefined && serial === undefined ? undefined : refuseMissingKey()
  // A bad key is reported with its source, and before a long build.
  parsePrivateKey(key, file ?? KEY_VARIABLE)
  return { key, expires, serial }
}

/** Git ignores a private key, so a fresh clone has the configuration without it. */
function existing(file: string | undefined): string | undefined {
  if (file === undefined || existsSync(file)) return file
  const message = `The configuration's \`key\` does not exist. Put it there, give --key FILE or set ${KEY_VARIABLE}. To build with no seal, remove \`key\`.`
  throw new ToolsealError('private-key-missing', message, { file })
}

export function refuseMissingKey(): never {
  const message = `There is no key to sign with. Give --key FILE or set ${KEY_VARIABLE}; \`toolseal keygen\` makes one.`
  throw new ToolsealError('private-key-missing', message)
}
