import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { bin, scratch, toolseal } from '../support/cli.js'

const example = (name) => fileURLToPath(new URL(`../../examples/${name}`, import.meta.url))
const { jobs } = parse(readFileSync(example('ci/workflow.yml'), 'utf8'))

/** A repository as the workflow expects it, with its first manifest committed. */
async function repository() {
  const folder = scratch()
  const read = (name) => readFileSync(join(folder, name), 'utf8')
  const write = (name, text) => writeFileSync(join(folder, name), text)
  mkdirSync(join(folder, 'bin'))
  symlinkSync(bin, join(folder, 'bin/toolseal'))
  copyFileSync(example('orders.yaml'), join(folder, 'orders.yaml'))
  write('toolseal.yaml', 'spec: orders.yaml\ntests: [{ request: DELETE /v1/orders/7, expect: deny }]\n')
  await toolseal(folder, 'keygen')
  await toolseal(folder, 'build')

  const runner = {
    PATH: join(folder, 'bin') + delimiter + process.env.PATH,
    RUNNER_TEMP: folder,
    GITHUB_STEP_SUMMARY: 'summary.md',
  }
  const shell = (script, env) =>
    spawnSync('sh', ['-ec', script], { cwd: folder, encoding: 'utf8', env: { ...runner, ...env } })
  shell(
    'git init -q && git add manifest.json && git -c user.name=test -c user.email=test@example.test commit -qm first',
  )
  const context = { BASE: 'HEAD', TOOLSEAL_SIGNING_KEY: read('keys/signing.key') }

  /** The name of the first step that fails. Each step gets only the variables that it declares. */
  function failingStep(job, variables) {
    const steps = jobs[job].steps.filter(({ run, name }) => run && name !== 'Install')
    const declared = (env = {}) => Object.fromEntries(Object.keys(env).map((name) => [name, context[name]]))
    return steps.find(({ run, env }) => shell(run, { ...variables, ...declared(env) }).status !== 0)?.name
  }
  return { folder, read, write, shell, context, failingStep }
}

test('the review job passes no change, and stops a stale manifest and a looser policy', async () => {
  const { folder, read, write, failingStep } = await repository()
  expect(failingStep('review')).toBeUndefined()
  write('orders.yaml', read('orders.yaml').replace('x-tool-sensitivity: sensitive', 'x-tool-sensitivity: public'))
  expect(failingStep('review')).toMatch(/committed manifest/)
  await toolseal(folder, 'build')
  expect(failingStep('review')).toMatch(/looser policy/)
  expect(read('summary.md')).toContain('- `getCustomer`: Any authenticated caller may now call it')
})

test('the review job stops a policy that fails its tests', async () => {
  const { read, write, failingStep } = await repository()
  write('toolseal.yaml', read('toolseal.yaml').replace('DELETE', 'GET'))
  expect(failingStep('review')).toBe('Test the policy')
})

test("the sign job stops a seal by another of the repository's keys", async () => {
  const { folder, read, context, failingStep } = await repository()
  await toolseal(folder, 'keygen', '--out', 'keys/grants')
  context.TOOLSEAL_SIGNING_KEY = read('keys/grants.key')
  expect(failingStep('sign', { GITHUB_RUN_NUMBER: '1' })).toMatch(/will trust this key/)
})

test('the deploy gate passes what the sign job sealed, and then nothing older', async () => {
  const { folder, read, write, shell, failingStep } = await repository()
  const GATE = join(scratch(), 'deploy-gate.sh')
  copyFileSync(example('ci/deploy-gate.sh'), GATE)
  copyFileSync('dist/toolseal-verify.cjs', join(GATE, '../toolseal-verify.cjs'))
  const gate = (api = 'orders') => shell(`"$GATE" manifest.json keys ${api} serial`, { GATE, PATH: process.env.PATH })
  expect(failingStep('sign', { GITHUB_RUN_NUMBER: '8' })).toBeUndefined()
  expect(gate().status).not.toBe(0)
  write('serial', '0\n')
  expect(gate('billing')).toMatchObject({ status: 1, stderr: expect.stringContaining('api-mismatch') })
  expect(gate().status).toBe(0)
  await toolseal(folder, 'sign', 'manifest.json', '--key', 'keys/signing.key', '--serial', '7')
  expect(gate()).toMatchObject({ status: 1, stderr: expect.stringContaining('serial-too-low') })
  expect(read('serial')).toBe('8\n')
  await toolseal(folder, 'sign', 'manifest.json', '--key', 'keys/signing.key', '--serial', '9')
  const full = shell('ulimit -f 0; "$GATE" manifest.json keys orders serial', { GATE })
  expect([full.status === 0, read('serial')]).toEqual([false, '8\n'])
})
