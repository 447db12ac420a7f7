import { execFile, spawnSync } from 'node:child_process'
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { writeAtomically } from '../../src/base/files.js'
import { loadPolicy } from '../../src/policy/index.js'
import { folderWith } from '../compile/support.js'
import { authz, keys, reader, site } from '../gateway/support.js'
import { bin, scratch, toolseal } from '../support/cli.js'

const orders = readFileSync('examples/orders.yaml', 'utf8')
const BUILD = ['build', 'new.yaml', '--key', 'signing.key']

/** Makes the numbered rename, or what follows it, kill the process or fail. */
const PRELOAD = `const fs = require('node:fs'), rename = fs.renameSync
const [fault, at] = process.env.FAULT.split(' ')
let count = 0
fs.renameSync = (...args) => {
  const now = ++count === Number(at) && fault
  if (now === 'fail') throw Object.assign(new Error('EIO'), { code: 'EIO' })
  if (now === 'before') process.kill(process.pid, 'SIGKILL')
  rename(...args)
  if (now === 'after') process.kill(process.pid, 'SIGKILL')
}`

async function built(out = 'manifest.json') {
  const folder = folderWith({
    'old.yaml': orders,
    'new.yaml': orders.replace('Get one order', 'Get it'),
    'fault.cjs': PRELOAD,
  })
  await toolseal(folder, 'keygen', '--out', 'signing')
  await toolseal(folder, 'build', 'old.yaml', '--key', 'signing.key', '-o', out)
  return folder
}

function contents(folder) {
  const names = readdirSync(folder, { recursive: true }).filter((name) => statSync(join(folder, name)).isFile())
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(folder, name), 'utf8')]))
}

const verify = (folder, ...flags) => toolseal(folder, 'verify', 'manifest.json', '--trust', 'signing.pub', ...flags)
const shell = (cwd, script) => spawnSync('sh', ['-c', script, process.execPath, bin], { cwd, encoding: 'utf8' })
/** Runs a command that may write files of this many 512-byte blocks. */
const limited = (folder, blocks, command) => shell(folder, `ulimit -f ${blocks}; "$0" "$1" ${command}`)
const withFault = (cwd, FAULT, args = BUILD) =>
  spawnSync(process.execPath, ['-r', './fault.cjs', bin, ...args], { cwd, env: { ...process.env, FAULT } })
const REFUSED = { status: 2, stdout: '', stderr: expect.stringMatching(/file-unwritable.*limit on the size of a file/) }

describe('with no room to write', () => {
  test.each([
    [1, 'build new.yaml'],
    [4, 'build new.yaml --key signing.key'],
    [1, 'sign manifest.json --key signing.key --expires 1d'],
    [0, 'keygen --out other'],
    [1, 'playground --out page'],
  ])('(%i blocks) %s fails and changes nothing', async (blocks, command) => {
    const folder = await built()
    const before = contents(folder)
    expect(limited(folder, blocks, command)).toMatchObject(REFUSED)
    expect(contents(folder)).toEqual(before)
  })

  test('keygen leaves no key that would block the next attempt', async () => {
    const folder = folderWith({ '.gitignore': '*.key\n' })
    shell(folder, 'git init -q')
    expect(limited(folder, 0, 'keygen --out other')).toMatchObject(REFUSED)
    expect((await toolseal(folder, 'keygen', '--out', 'other')).status).toBe(0)
  })

  test('audit keeps the earlier checkpoint', async () => {
    const { folder, options, audit } = await site()
    const { ask, close } = await authz({ ...options, audit })
    await ask('GET /v1/orders/7', { token: reader })
    await close()
    const command = 'audit audit.jsonl --save-checkpoint kept.json --trust audit.pub'
    expect((await toolseal(folder, ...command.split(' '))).status).toBe(0)
    const before = contents(folder)
    expect(limited(folder, 0, command)).toMatchObject(REFUSED)
    expect(contents(folder)).toEqual(before)
  })

  test('standard output that is cut fails the command, and a reader that leaves does not', async () => {
    const folder = await built()
    const command = 'export manifest.json --format mcp'
    expect(limited(folder, 1, `${command} >tools.json`)).toMatchObject(REFUSED)
    expect(limited(folder, 1, `${command} >tools.json 2>&1`).status).toBe(2)
    expect(limited(folder, 0, '--help >help.txt')).toMatchObject(REFUSED)
    expect(limited(folder, 1000, `${command} >tools.json`).status).toBe(0)
    expect(contents(folder)['tools.json']).toBe((await toolseal(folder, ...command.split(' '))).stdout)
    expect(shell(folder, `{ "$0" "$1" ${command}; echo $? >&2; } | true`).stderr).toBe('0\n')
  })

  test.runIf(process.platform === 'linux')('a full device is an error', async () => {
    const { status, stderr } = limited(await built(), 1000, 'export manifest.json --format mcp >/dev/full')
    expect([status, stderr]).toEqual([
      2,
      'error [file-unwritable] Cannot write all of standard output: the disk is full.\n',
    ])
  })
})

test('a replaced file keeps its mode and its link, and only a plain file is replaced', async () => {
  const folder = scratch()
  const [real, link, pipe] = ['real', 'link', 'pipe'].map((name) => join(folder, name))
  writeFileSync(real, 'old')
  chmodSync(real, 0o662)
  symlinkSync(real, link)
  await writeAtomically(link, 'new')
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o662])
  shell(folder, 'mkfifo pipe')
  await expect(writeAtomically(pipe, 'new')).rejects.toMatchObject({ code: 'file-unwritable' })
  expect(contents(folder)).toEqual({ real: 'new', link: 'new' })
})

describe('an interrupted build', () => {
  const HALF_WAY = 'before 3'

  test.each(['before 1', 'before 2', 'before 3', 'after 3'])('killed %s leaves a pair that verifies', async (fault) => {
    const folder = await built()
    const names = readdirSync(folder)
    expect(withFault(folder, fault).signal).toBe('SIGKILL')
    const flags = fault === HALF_WAY ? ['--seal', 'manifest.json.sig.staged'] : []
    expect((await verify(folder, ...flags)).status).toBe(0)
    expect((await toolseal(folder, ...BUILD)).status).toBe(0)
    expect([(await verify(folder)).status, readdirSync(folder)]).toEqual([0, names])
  })

  test.each([1, 2, 3])('whose rename %i fails changes nothing', async (step) => {
    const folder = await built()
    const before = contents(folder)
    expect(withFault(folder, `fail ${step}`).status).toBe(2)
    expect(contents(folder)).toEqual(before)
  })

  test.each(['manifest.json', "it's new.json"])('of %s is refused with the command that finishes it', async (out) => {
    const folder = await built()
    withFault(folder, HALF_WAY, [...BUILD, '-o', out])
    const check = () => toolseal(folder, 'verify', out, '--trust', 'signing.pub')
    const { status, stderr } = await check()
    expect([status, stderr]).toEqual([1, expect.stringContaining(`${out}.sig.staged`)])
    const trust = [join(folder, 'signing.pub')]
    await expect(loadPolicy(join(folder, out), { trust })).rejects.toThrow('To finish it: mv')
    shell(folder, /To finish it: (.*)/.exec(stderr)[1])
    expect((await check()).status).toBe(0)
  })

  test('is not blamed where the staged seal does not verify either', async () => {
    const folder = await built()
    withFault(folder, HALF_WAY)
    writeFileSync(join(folder, 'signing.pub'), keys.audit.publicKey)
    expect(await verify(folder)).toMatchObject({ status: 1, stderr: expect.not.stringContaining('staged') })
  })

  test.each(['before 1', 'before 2', 'before 3', 'before 4'])('outlives another that is killed %s', async (fault) => {
    const folder = await built()
    withFault(folder, HALF_WAY)
    expect(withFault(folder, fault, ['build', 'old.yaml', '--key', 'signing.key']).signal).toBe('SIGKILL')
    const statuses = [await verify(folder), await verify(folder, '--seal', 'manifest.json.sig.staged')]
    expect(statuses.map(({ status }) => status)).toContain(0)
  })

  test('is finished by sign, so that a second key can join', async () => {
    const folder = await built()
    withFault(folder, HALF_WAY)
    await toolseal(folder, 'keygen', '--out', 'second')
    await toolseal(folder, 'sign', 'manifest.json', '--key', 'second.key', '--append')
    expect((await verify(folder, 'second.pub', '--threshold', '2')).status).toBe(0)
    expect(readdirSync(folder).filter((name) => name.startsWith('manifest'))).toEqual([
      'manifest.json',
      'manifest.json.sig',
    ])
  })
})

test('builds of one manifest at the same time all succeed', async () => {
  const cwd = await built()
  await Promise.all([1, 2, 3, 4].map(() => promisify(execFile)(process.execPath, [bin, ...BUILD], { cwd })))
  expect((await verify(cwd)).status).toBe(0)
})

test('a seal that cannot be written leaves the earlier manifest', async () => {
  const folder = await built()
  writeFileSync(join(folder, 'other.json'), 'earlier')
  mkdirSync(join(folder, 'other.json.sig'))
  const before = contents(folder)
  expect((await toolseal(folder, ...BUILD, '-o', 'other.json')).status).toBe(2)
  expect(contents(folder)).toEqual(before)
})
