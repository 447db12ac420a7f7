import { spawnSync } from 'node:child_process'
import { appendFileSync, existsSync, lstatSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ToolsealError } from '../base/errors.js'
import { causeOf } from '../base/files.js'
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
    const ignoreFile = ignoreInGit(privateKeyFile)
    writeFileSync(privateKeyFile, privateKey, { flag: 'wx', mode: 0o600 })
    written.push(privateKeyFile)
    writeFileSync(publicKeyFile, publicKey, { flag: 'wx' })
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
function ignoreInGit(file: string): string | undefined {
  const [folder, name] = [dirname(file), basename(file)]
  if (spawnSync('git', ['check-ignore', '--quiet', `./${name}`], { cwd: folder }).status === 0) return undefined
  const ignoreFile = join(folder, '.gitignore')
  const rules = existsSync(ignoreFile) ? readFileSync(ignoreFile, 'utf8') : ''
  const lineBreak = rules === '' || rules.endsWith('\n') ? '' : '\n'
  appendFileSync(ignoreFile, `${lineBreak}/${name.replace(/[\\*?[]/g, '\\$&')}\n`)
  return ignoreFile
}
