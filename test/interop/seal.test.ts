import { spawnSync } from 'node:child_process'
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { canonicalBytes } from '../../src/base/canonical.js'
import { scratch, toolseal } from '../support/cli.js'
import { sampleManifest } from '../support/seal.js'

const cosign = fileURLToPath(new URL('../../.interop/cosign/bin/cosign', import.meta.url))
const COSIGN_ARGUMENTS =
  'verify-blob-attestation --key signing.pub --signature manifest.json.sig --type urn:toolseal:seal:v1 --insecure-ignore-tlog --new-bundle-format=false manifest.json'

function project() {
  const folder = scratch()
  writeFileSync(join(folder, 'manifest.json'), canonicalBytes(sampleManifest()))
  return {
    folder,
    ours: async (line) => (await toolseal(folder, ...line.split(' '))).status,
    theirs: (program, line) =>
      spawnSync(program, line.split(' '), { cwd: folder, encoding: 'utf8', env: { ...process.env, HOME: folder } }),
  }
}

test("OpenSSL's keys sign and verify", async () => {
  const { ours, theirs } = project()
  theirs('openssl', 'genpkey -algorithm ed25519 -text -out signing.key')
  theirs('openssl', 'pkey -in signing.key -pubout -out signing.pub')
  expect(await ours('sign manifest.json --key signing.key')).toBe(0)
  expect(await ours('verify manifest.json --trust signing.pub')).toBe(0)
})

test('OpenSSL writes our keys back unchanged', async () => {
  const { folder, ours, theirs } = project()
  await ours('keygen --out signing')
  expect(theirs('openssl', 'pkey -in signing.key').stdout).toBe(readFileSync(join(folder, 'signing.key'), 'utf8'))
  expect(theirs('openssl', 'pkey -in signing.key -pubout').stdout).toBe(
    readFileSync(join(folder, 'signing.pub'), 'utf8'),
  )
})

test('cosign verifies a seal, with one signature or two, until the manifest changes', async () => {
  const { folder, ours, theirs } = project()
  const verified = { status: 0, stderr: expect.stringContaining('Verified OK') }
  await ours('keygen --out signing')
  await ours('keygen --out second')
  await ours('sign manifest.json --key signing.key --expires 1d')
  expect(theirs(cosign, COSIGN_ARGUMENTS)).toMatchObject(verified)
  expect(theirs(cosign, COSIGN_ARGUMENTS.replace('signing.pub', 'second.pub')).status).toBe(1)

  await ours('sign manifest.json --key second.key --append')
  expect(theirs(cosign, COSIGN_ARGUMENTS)).toMatchObject(verified)
  expect(theirs(cosign, COSIGN_ARGUMENTS.replace('signing.pub', 'second.pub'))).toMatchObject(verified)

  appendFileSync(join(folder, 'manifest.json'), '\n')
  expect(theirs(cosign, COSIGN_ARGUMENTS).status).toBe(1)
})
