import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { canonicalText } from '../../src/base/canonical.js'
import { scratch, toolseal } from '../support/cli.js'
import { sampleManifest, testKeys } from '../support/seal.js'

beforeEach(() => void vi.stubEnv('TOOLSEAL_SIGNING_KEY', ''))
afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

function project() {
  const folder = scratch()
  const write = (name, content) => writeFileSync(join(folder, name), content)
  mkdirSync(join(folder, 'keys'))
  write('keys/a.key', testKeys.privateKey)
  write('keys/a.pub', testKeys.publicKey)
  write('m.json', canonicalText(sampleManifest()))
  const run = (line, ...more) => toolseal(folder, ...line.split(' '), ...more)
  return {
    folder,
    write,
    run,
    read: (name) => readFileSync(join(folder, name), 'utf8'),
    async outcome(line, ...more) {
      const { status, stdout } = await run(line, ...more, '--json')
      return [status, JSON.parse(stdout).error?.code]
    },
  }
}

describe('keygen', () => {
  test('writes a private key for its owner alone, and never prints it', async () => {
    const { folder, run, read } = project()
    const { status, stdout, stderr } = await run('keygen --out new/signing')
    expect(status).toBe(0)
    expect(statSync(join(folder, 'new/signing.key')).mode & 0o777).toBe(0o600)
    expect(stdout + stderr).not.toContain(read('new/signing.key').split('\n')[1])
    expect((await run('sign m.json --key new/signing.key')).status).toBe(0)
    expect((await run('verify m.json --trust new/signing.pub')).stdout).toContain(/Key id: +(\S+)/.exec(stdout)[1])
  })

  test.each(['b.key', 'b.pub'])('writes nothing where %s exists', async (name) => {
    const { folder, write, read, outcome } = project()
    write(`keys/${name}`, 'precious')
    expect(await outcome('keygen --out keys/b')).toEqual([2, 'key-exists'])
    expect(read(`keys/${name}`)).toBe('precious')
    expect(readdirSync(join(folder, 'keys')).sort()).toEqual(['a.key', 'a.pub', name])
  })

  test.each(['signing', '#odd [1]*', '!not'])('keeps %s.key out of a repository made later', async (name) => {
    const { folder, write, run } = project()
    write('keys/.gitignore', 'a.*')
    await run('keygen --out', `keys/${name}`)
    const git = (...args) => execFileSync('git', args, { cwd: folder, encoding: 'utf8' })
    git('init', '--quiet')
    const untracked = git('ls-files', '-z', '--others', '--exclude-standard', 'keys').split('\0')
    expect(untracked.sort()).toEqual(['', 'keys/.gitignore', `keys/${name}.pub`].sort())
  })

  test('adds no rule where git already ignores the key', async () => {
    const { folder, write, run } = project()
    execFileSync('git', ['init', '--quiet'], { cwd: folder })
    write('.gitignore', '*.key\n')
    expect((await run('keygen')).status).toBe(0)
    expect(existsSync(join(folder, 'keys/signing.key'))).toBe(true)
    expect(existsSync(join(folder, 'keys/.gitignore'))).toBe(false)
  })

  test('needs a name, not a folder', async () => {
    expect(await project().outcome('keygen --out keys/')).toEqual([2, 'option-invalid'])
  })
})

describe('sign', () => {
  test('takes the key from the environment, also with its lines joined', async () => {
    const { outcome } = project()
    expect(await outcome('sign m.json')).toEqual([2, 'private-key-missing'])
    vi.stubEnv('TOOLSEAL_SIGNING_KEY', testKeys.privateKey.replaceAll('\n', ' '))
    expect(await outcome('sign m.json')).toEqual([0, undefined])
    expect(await outcome('verify m.json --trust keys')).toEqual([0, undefined])
  })

  test('never echoes a private key given in the wrong place', async () => {
    const { run } = project()
    const secret = testKeys.privateKey.split('\n')[1]
    const results = [
      await run('sign m.json --json --key', testKeys.privateKey),
      await run('verify m.json --json --trust', testKeys.privateKey),
      await run('verify m.json --json --trust keys/a.key'),
    ]
    vi.stubEnv('TOOLSEAL_SIGNING_KEY', secret)
    results.push(await run('sign m.json --json'))
    for (const { status, stdout, stderr } of results) {
      expect(status).toBe(2)
      expect(stdout + stderr).not.toContain(secret)
    }
  })

  test('leaves the manifest alone, and the earlier seal when it fails', async () => {
    const { run, read, write, outcome } = project()
    await run('sign m.json --key keys/a.key')
    expect(read('m.json')).toBe(canonicalText(sampleManifest()))
    const seal = read('m.json.sig')
    expect(await outcome('sign m.json --key keys/a.key --expires soon')).toEqual([2, 'option-invalid'])
    expect(await outcome('sign m.json --key keys/a.pub')).toEqual([2, 'private-key-invalid'])
    write('m.json', 'openapi: 3.1.0')
    expect(await outcome('sign m.json --key keys/a.key')).toEqual([2, 'manifest-invalid'])
    expect(read('m.json.sig')).toBe(seal)
  })

  test('--append needs a seal', async () => {
    expect(await project().outcome('sign m.json --key keys/a.key --append')).toEqual([2, 'seal-missing'])
  })
})

describe('verify', () => {
  test('exits 1 for a considered no and 2 for bad input', async () => {
    const { folder, run, write, outcome } = project()
    expect(await outcome('verify m.json --trust keys')).toEqual([1, 'seal-missing'])
    await run('sign m.json --key keys/a.key --serial 7')
    await run('keygen --out other/b')
    mkdirSync(join(folder, 'empty'))
    for (const [flags, expected] of [
      ['--trust other', [1, 'key-untrusted']],
      ['--trust other keys/a.pub', [0, undefined]],
      ['--trust keys --trust other', [0, undefined]],
      ['--trust keys --min-serial 7 --api orders', [0, undefined]],
      ['--trust keys --min-serial 8', [1, 'serial-too-low']],
      ['--trust keys --api billing', [1, 'api-mismatch']],
      ['--trust keys --api ', [1, 'api-mismatch']],
      ['--trust keys --min-serial ', [2, 'usage']],
      ['--trust keys --threshold 0', [2, 'option-invalid']],
      ['--trust empty', [2, 'trust-missing']],
      ['--trust nowhere.pub', [2, 'file-unreadable']],
      ['--api orders', [2, 'usage']],
    ]) {
      expect(await outcome(`verify m.json ${flags}`), flags).toEqual(expected)
    }
    write('m.json', `${canonicalText(sampleManifest())}\n`)
    expect(await run('verify m.json --trust keys')).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(/\[manifest-changed\].*\n {2}\w+ m\.json/),
    })
    rmSync(join(folder, 'm.json'))
    expect(await outcome('verify m.json --trust keys')).toEqual([2, 'file-unreadable'])
  })

  test('counts a second signature towards a threshold', async () => {
    const { run, outcome } = project()
    await run('keygen --out keys/b')
    await run('sign m.json --key keys/a.key --serial 3')
    expect(await outcome('verify m.json --trust keys --threshold 2')).toEqual([1, 'threshold-not-met'])
    await run('sign m.json --key keys/b.key --append')
    const result = JSON.parse((await run('verify m.json --trust keys --threshold 2 --json')).stdout)
    expect(result).toMatchObject({ verified: true, serial: 3, keyIds: [testKeys.keyId, expect.any(String)] })
  })

  test('refuses a seal once it has expired', async () => {
    const { run, outcome } = project()
    vi.setSystemTime('2030-01-01T00:00:00Z')
    expect((await run('sign m.json --key keys/a.key --expires 30d')).stdout).toContain('expires 2030-01-31T00:00:00')
    expect(await outcome('verify m.json --trust keys')).toEqual([0, undefined])
    vi.setSystemTime('2030-01-31T00:00:00Z')
    expect(await outcome('verify m.json --trust keys')).toEqual([1, 'seal-expired'])
  })

  test('reads files as Windows saves them, and a seal kept elsewhere', async () => {
    const { run, read, write, outcome } = project()
    const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}\r\n`
    for (const name of ['keys/a.key', 'keys/a.pub']) write(name, saved(read(name)))
    await run('sign m.json --key keys/a.key')
    write('moved', saved(JSON.stringify(JSON.parse(read('m.json.sig')), null, 2)))
    write('m.json.sig', '')
    expect(await outcome('verify m.json --trust keys --seal moved')).toEqual([0, undefined])
  })
})
