// Times `verify` and `diff` on Microsoft Graph, and what a key adds to a small build. All are whole processes.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { bin, descriptions } from './corpus.mjs'
import { race, ratio, runNode, scratchFolder } from './process.mjs'

const folder = scratchFolder()
const inFolder = (name) => join(folder, name)
const build = (file, out) => [bin, 'build', file, '-o', inFolder(out), '--include-deprecated']
const key = ['--key', inFolder('signing.key')]
const graph = inFolder('graph.json')
runNode([bin, 'keygen', '--out', inFolder('signing')])
race([[...build(descriptions.Graph, 'graph.json'), ...key]], 1)

const petstore = build(descriptions.Petstore, 'petstore.json')
const [bare, verify, unsigned, signed] = race(
  [['-e', '0'], [bin, 'verify', graph, '--trust', folder], petstore, [...petstore, ...key]],
  21,
)
console.log(`Beside node -e 0 (${Math.round(bare)} ms):`)
console.table({
  'verify, Graph': ratio(verify, bare),
  'build, Petstore': ratio(unsigned, bare),
  'build --key, Petstore': ratio(signed, bare),
})

const stringFields = ({ $defs }) =>
  Object.values($defs)
    .flatMap((schema) => [schema, ...(schema.allOf ?? [])])
    .flatMap(({ properties = {} }) => Object.values(properties))
    .filter(({ type }) => type === 'string')

const edits = {
  'no change': () => {},
  'one shared field widened': (manifest) => delete stringFields(manifest)[0].type,
  'every shared string narrowed': (manifest) => {
    for (const field of stringFields(manifest)) field.maxLength = 100
  },
  'every description changed': ({ tools }) => {
    for (const tool of tools) tool.description += ' Revised.'
  },
  'every other tool removed': (manifest) => {
    manifest.tools = manifest.tools.filter((_, index) => index % 2 === 0)
  },
}
const PARSE_BOTH = 'for (const file of process.argv.slice(1)) JSON.parse(fs.readFileSync(file, "utf8"))'
const rows = {}
for (const [name, edit] of Object.entries(edits)) {
  const manifest = JSON.parse(readFileSync(graph, 'utf8'))
  edit(manifest)
  const files = [graph, inFolder('edited.json')]
  writeFileSync(files[1], JSON.stringify(manifest))
  const [parse, diff] = race(
    [
      ['-e', PARSE_BOTH, ...files],
      [bin, 'diff', ...files],
    ],
    5,
  )
  rows[name] = { 'parse ms': Math.round(parse), 'diff ms': Math.round(diff), ratio: ratio(diff, parse) }
}
console.log('diff on Graph, beside a process that reads and parses both manifests:')
console.table(rows)
