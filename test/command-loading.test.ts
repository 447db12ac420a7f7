import { spawnSync } from 'node:child_process'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { COMMANDS } from '../src/cli/commands/index.js'
import { bin, scratch } from './support/cli.js'

const run = (...args) => spawnSync(process.execPath, [bin, ...args], { cwd: scratch(), encoding: 'utf8' })

test.each(COMMANDS.flatMap(([name, , load]) => (load ? name : [])))('the bundle loads %s for its help', (name) => {
  const words = name.split(' ')
  const help = { status: 0, stderr: '', stdout: expect.stringContaining('--json') }
  expect(run(...words, '--help')).toMatchObject(help)
  expect(run(...words.toSpliced(-1, 0, 'help'))).toMatchObject(help)
})

test("a value that is another command's name is only a value", () => {
  expect(run('build', resolve('examples/orders.yaml'), '--id', 'search', '-o', 'help').status).toBe(0)
})
