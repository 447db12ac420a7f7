// Takes orders.yaml through key, build, verify and three decisions, in a temporary folder.
import { spawnSync } from 'node:child_process'
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const bin = fileURLToPath(new URL('../dist/cli/main.cjs', import.meta.url))
const folder = mkdtempSync(join(tmpdir(), 'toolseal-tour-'))

function step(title, expectedStatus, command, ...more) {
  console.log(`\n# ${title}\n$ toolseal ${[command, ...more.map((word) => `'${word}'`)].join(' ')}`)
  const { status } = spawnSync(process.execPath, [bin, ...command.split(' '), ...more], {
    cwd: folder,
    stdio: 'inherit',
  })
  if (status !== expectedStatus) throw new Error(`The command exited with ${status}, not ${expectedStatus}.`)
}

try {
  copyFileSync(new URL('orders.yaml', import.meta.url), join(folder, 'orders.yaml'))
  const check = 'check manifest.json --trust keys/signing.pub'
  step('Make a signing key', 0, 'keygen --out keys/signing')
  step('In a build: compile and sign', 0, 'build orders.yaml -o manifest.json --key keys/signing.key')
  step('See what each tool may do', 0, 'inspect manifest.json')
  step('In a deploy: verify', 0, 'verify manifest.json --trust keys/signing.pub')
  step('A read is allowed', 0, `${check} --request`, 'GET /v1/orders/7')
  step('A write without a grant is denied', 1, `${check} --tool createOrder --args`, '{"body":{"sku":"a"}}')
  step('A delete needs approval, even with a grant', 1, `${check} --grant deleteOrder --request`, 'DELETE /v1/orders/7')
} finally {
  rmSync(folder, { recursive: true, force: true })
}
