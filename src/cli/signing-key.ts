import type { Command } from 'commander'
import { ToolsealError } from '../base/errors.js'
import type { NewSeal } from '../seal/seal.js'
import type { SignOptions } from '../seal/types.js'
import type { Pem, SealClaims } from '../verify/types.js'
import { wholeNumber } from './trust-options.js'

const KEY_VARIABLE = 'TOOLSEAL_SIGNING_KEY'

export interface SigningFlags {
  key?: string
  expires?: string
  serial?: number
}

/** Adds the flags of every command that signs. */
export function addSigningOptions(command: Command): Command {
  return command
    .option('--key <file>', `the private key to sign with (default: the PEM text in ${KEY_VARIABLE})`)
    .option('--expires <duration>', 'how long the seal lasts, such as 12h or 30d (default: for ever)')
    .option('--serial <n>', 'the serial that --min-serial checks (default: the time, in seconds)', wholeNumber)
}

/** The private key in this file, else in the environment, checked. */
async function readSigningKey(file: string | undefined): Promise<Pem | undefined> {
  const variable = process.env[KEY_VARIABLE]
  if (file === undefined && !variable) return undefined
  // An error about a missing file would print its name, and so the key.
  if (file?.includes('PRIVATE KEY-----')) {
    throw new ToolsealError('private-key-invalid', `--key takes a file. Put the key's text in ${KEY_VARIABLE}.`)
  }
  const [{ readBytes }, { parsePrivateKey }] = await Promise.all([
    import('../base/files.js'),
    import('../seal/keys.js'),
  ])
  const key = file === undefined ? (variable as string) : readBytes(file, 'the signing key')
  parsePrivateKey(key, file ?? KEY_VARIABLE)
  return key
}

/** What to sign with, or nothing where there is no key and no flag that needs one. */
export async function signingOptions({ key: file, expires, serial }: SigningFlags): Promise<SignOptions | undefined> {
  const key = await readSigningKey(file)
  if (key !== undefined) return { key, expires, serial }
  return expires === undefined && serial === undefined ? undefined : refuseMissingKey()
}

export function refuseMissingKey(): never {
  const message = `There is no key to sign with. Give --key FILE or set ${KEY_VARIABLE}; \`toolseal keygen\` makes one.`
  throw new ToolsealError('private-key-missing', message)
}

/** Seals, in memory, bytes that the compiler has just made. Write `text` to the manifest's file with `.sig` added. */
export async function sealBuilt(bytes: Uint8Array, api: string, options: SignOptions): Promise<NewSeal> {
  const { sealBytes } = await import('../seal/seal.js')
  return sealBytes(bytes, api, options)
}

export function describeClaims({ api, serial, expiresAt }: SealClaims): string {
  return `API "${api}", serial ${serial}, ${expiresAt ? `expires ${expiresAt}` : 'no expiry'}`
}
