import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { scratch, toolseal } from '../support/cli.js'
import { policyOf } from '../support/policy.js'
import { sampleManifest } from '../support/seal.js'

test.each([['inspect'], ['export', '--format', 'openai'], ['search', 'order']])(
  '%s names the place of a hand edit that it cannot read',
  async (command, ...rest) => {
    const [folder, manifest] = [scratch(), sampleManifest()]
    manifest.tools[0].http = null
    writeFileSync(join(folder, 'edited.json'), JSON.stringify(manifest))
    const { status, stderr } = await toolseal(folder, command, 'edited.json', ...rest)
    expect(status).toBe(2)
    expect(stderr).toMatch(/\[manifest-invalid\].*\n {2}in edited\.json #\/tools\/0\/http/)
  },
)

test.each(['minserial', 'treshold', 'baseURL'])('loadPolicy refuses the misspelt option %s', async (name) => {
  await expect(policyOf(sampleManifest(), { [name]: 2 })).rejects.toMatchObject({ code: 'option-invalid' })
})
