// Runs the Overlay Specification's compliant sets: node bench/overlay.mjs FOLDER, where FOLDER holds compliant-sets/.
import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isDeepStrictEqual } from 'node:util'
import { build } from 'esbuild'
import { parse } from 'yaml'
import { compileFile } from '../dist/index.js'

const [folder] = process.argv.slice(2)
if (!folder) throw new Error('Name the folder that holds compliant-sets/.')

// The package exports no overlaid document, and a manifest would hide a wrong licence or example.
const entryPoints = [fileURLToPath(new URL('../src/openapi/overlay.ts', import.meta.url))]
const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false })
const { applyOverlays } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)

const sets = readdirSync(join(folder, 'compliant-sets'), { withFileTypes: true }).filter((entry) => entry.isDirectory())
let passed = 0
for (const { name } of sets) {
  const file = (part) => join(folder, 'compliant-sets', name, `${part}.yaml`)
  const read = (part) => parse(readFileSync(file(part), 'utf8'))
  const problems = []
  const document = applyOverlays(read('openapi'), [{ document: read('overlay') }], (problem) => problems.push(problem))
  const sameDocument = problems.length === 0 && isDeepStrictEqual(document, read('output'))
  const overlaid = await compileFile(file('openapi'), { overlays: [file('overlay')] })
  const sameManifest = isDeepStrictEqual(overlaid.bytes, (await compileFile(file('output'))).bytes)
  if (sameDocument && sameManifest) passed++
  console.log(name, { sameDocument, sameManifest }, ...problems)
}
console.log(`${passed} of ${sets.length} sets pass.`)
process.exitCode = passed === sets.length ? 0 : 1
