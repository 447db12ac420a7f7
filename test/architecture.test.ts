import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { build } from 'esbuild'
import { expect, test } from 'vitest'

const stageRows = readFileSync('docs/architecture.md', 'utf8').split('| Folder | Job |')[1].split('\n\n')[0]
const stages = [...stageRows.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) => cell.match(/[\w-]+/g))

const files = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts') && file !== 'index.ts')

/** Imports of types count too. */
function importsOf(file) {
  const text = readFileSync(join('src', file), 'utf8')
  return [...text.matchAll(/(?:from |import\()'(\.[^']+)\.js'/g)].map(([, target]) =>
    join(dirname(file), `${target}.ts`),
  )
}

test('imports run one way, in the order that the architecture page gives', () => {
  const stageOf = (file) => file.split(/[\\/]/)[0]
  expect(new Set(files.map(stageOf))).toEqual(new Set(stages))
  const backwards = files.flatMap((file) =>
    importsOf(file)
      .filter((target) => target === 'index.ts' || stages.indexOf(stageOf(target)) > stages.indexOf(stageOf(file)))
      .map((target) => `${file} imports ${target}`),
  )
  expect(backwards).toEqual([])
})

test('no file imports itself through others', () => {
  const circles = []
  const done = new Set()
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' → '))
    else if (!done.has(file)) for (const next of importsOf(file)) visit(next, [...path, file])
    done.add(file)
  }
  for (const file of files) visit(file, [])
  expect(circles).toEqual([])
})

const COMPILER = 'src/(compile|openapi)/'
const MCP = '@modelcontextprotocol'

test.each([
  ['index', `src/(gateway|proxy|mcp)/|${MCP}`],
  ['verify/index', `${COMPILER}|yaml|ajv|node:`],
  ['policy/index', `${COMPILER}|yaml|${MCP}`],
  ['export/index', `${COMPILER}|${MCP}`],
  ['toolkit/index', `${COMPILER}|${MCP}`],
  ['proxy/index', `${COMPILER}|${MCP}`],
  ['gateway/index', `${COMPILER}|${MCP}`],
])('src/%s.ts never loads %s', async (entry, forbidden) => {
  const options = { bundle: true, packages: 'external', platform: 'node', format: 'esm', write: false, metafile: true }
  const { metafile } = await build({ entryPoints: [`src/${entry}.ts`], ...options })
  const loaded = Object.values(metafile.inputs).flatMap(({ imports }) => imports.map(({ path }) => path))
  expect(loaded.length).toBeGreaterThan(0)
  expect(loaded.filter((path) => new RegExp(forbidden).test(path))).toEqual([])
})
