import { spawnSync } from 'node:child_process'
import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ToolsealError } from '../base/errors.js'
import { causeOf, createFile, writeAtomically } from '../base/files.js'
import { generateKeyPair } from './keys.js'

export interface KeyFiles {
  keyId: string
  privateKeyFile: string
  publicKeyFile: string
  /** The `.gitignore` that had to be written. */
  ignoreFile?: string
}

/** Writes `STEM.key`, which only its owner can read and git ignores, and `STEM.pub`. It never overwrites. */
export async function writeKeyFiles(stem: string): Promise<KeyFiles> {
  if (!/^[^\r\n]*[^/\\\r\n]$/.test(stem)) {
    throw new ToolsealError('option-invalid', 'Give the key files a name, such as keys/signing.')
  }
  const [privateKeyFile, publicKeyFile] = [`${stem}.key`, `${stem}.pub`]
  const { privateKey, publicKey, keyId } = await generateKeyPair()
  const written: string[] = []
  try {
    mkdirSync(dirname(stem), { recursive: true })
    for (const file of [privateKeyFile, publicKeyFile]) refuseExisting(file)
    const ignoreFile = await ignoreInGit(privateKeyFile)
    createFile(privateKeyFile, privateKey, 0o600)
    written.push(privateKeyFile)
    createFile(publicKeyFile, publicKey)
    return { keyId, privateKeyFile, publicKeyFile, ignoreFile }
  } catch (error) {
    for (const file of written) rmSync(file)
    if (error instanceof ToolsealError) throw error
    throw new ToolsealError('file-unwritable', `Cannot write the key: ${causeOf(error)}.`, { file: privateKeyFile })
  }
}

function refuseExisting(file: string): void {
  if (!lstatSync(file, { throwIfNoEntry: false })) return
  const message = 'This key file exists, and a key is never overwritten. Choose another name with --out.'
  throw new ToolsealError('key-exists', message, { file })
}

/** The rule goes beside the key, so it also holds in a folder that becomes a repository later. */
async function ignoreInGit(file: string): Promise<string | undefined> {
  const [folder, name] = [dirname(file), basename(file)]
  if (spawnSync('git', ['check-ignore', '--quiet', `./${name}`], { cwd: folder }).status === 0) return undefined
  const ignoreFile = join(folder, '.gitignore')
  const rules = existsSync(ignoreFile) ? readFileSync(ignoreFile) : Buffer.of()
  const lineBreak = rules.length === 0 || rules.at(-1) === 0x0a ? '' : '\n'
  const rule = `${lineBreak}/${name.replace(/[\\*?[]/g, '\\$&')}\n`
  await writeAtomically(ignoreFile, Buffer.concat([rules, Buffer.from(rule)]))
  return ignoreFile
}
