import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { canonicalBytes } from '../../src/base/canonical.js'
import { generateKeyPair } from '../../src/seal/index.js'
import { sealBytes } from '../../src/seal/seal.js'

/** One key pair for a whole test file. */
export const testKeys = await generateKeyPair()

/** Seals a manifest value as it is, valid or not: `loadPolicy(bytes, { seal, trust })`. */
export async function sealed(manifest, signOptions = {}) {
  const bytes = canonicalBytes(manifest)
  const { text } = await sealBytes(bytes, manifest.api.id, { key: testKeys.privateKey, ...signOptions })
  return { bytes, seal: text, trust: [testKeys.publicKey] }
}

/** Writes the manifest, its seal and `signing.pub` into a folder: `loadPolicy(file, { trust })`. */
export async function writeSealed(folder, manifest, signOptions = {}, name = 'manifest.json') {
  const { bytes, seal } = await sealed(manifest, signOptions)
  const [file, publicKeyFile] = [join(folder, name), join(folder, 'signing.pub')]
  writeFileSync(file, bytes)
  writeFileSync(`${file}.sig`, seal)
  writeFileSync(publicKeyFile, testKeys.publicKey)
  return { file, publicKeyFile, trust: [publicKeyFile] }
}

/** A valid manifest with one tool, which needs no compiler. */
export function sampleManifest(id = 'orders') {
  return {
    format: 'toolseal.manifest/2',
    api: { id, title: 'Orders', version: '1', servers: ['https://api.example.test/v1'] },
    tools: [
      {
        name: 'getOrder',
        description: 'Reads one order.',
        tags: [],
        inputSchema: {
          type: 'object',
          properties: { id: { type: 'string' } },
          required: ['id'],
          additionalProperties: false,
        },
        annotations: { readOnly: true, destructive: false, idempotent: true, requiresApproval: false },
        policy: { default: 'allow', sensitivity: 'internal', reasons: [{ source: 'method', detail: 'GET' }] },
        http: { method: 'GET', path: '/orders/{id}', arguments: { id: { in: 'path', name: 'id' } } },
      },
    ],
    withheld: [],
    $defs: {},
  }
}
