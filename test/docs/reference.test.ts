import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import project from '../../package.json' with { type: 'json' }
import { toolseal } from '../support/cli.js'
import { codeSpans, pageAt, pages, rowsOf, sectionOf } from './pages.js'

const reference = pageAt('docs/reference.md').prose
const read = (file) => readFileSync(file, 'utf8')
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name)
const missingFrom = (known, names) => [...new Set(names)].filter((name) => !known.includes(name))

const sources = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => read(join('src', file)))
  .join('\n')

describe('the library', () => {
  const entries = Object.entries(project.exports)
    .filter(([, entry]) => entry.default)
    .map(([path, entry]) => [`toolseal${path.slice(1)}`, entry.default.replace(/dist(.*)js$/, 'src$1ts')])
  const rows = new Map(
    rowsOf(reference, 'Import').map(([name, ...cells]) => [codeSpans(name)[0], cells.map(codeSpans)]),
  )

  /** Types leave no trace in a module, so they are read from its text. */
  function exportedNames(file) {
    const text = read(file)
    return [
      ...found(text, /^export (?:type|interface) (\w+)/gm),
      ...found(text, /^export (?:type )?\{([^}]*)\}/gm).flatMap((list) => list.match(/\w+/g)),
      ...found(text, /^export (?:type )?\* from '(.*)\.js'/gm).flatMap((path) =>
        exportedNames(join(dirname(file), `${path}.ts`)),
      ),
    ]
  }

  test('the reference lists the entry points', () => {
    expect([...rows.keys()].sort()).toEqual(entries.map(([name]) => name).sort())
  })

  test.each(entries)('%s exports just the values that the reference names, and its types', async (name, file) => {
    const [values, types] = rows.get(name)
    expect(Object.keys(await import(resolve(file))).sort()).toEqual(values.sort())
    expect(missingFrom(exportedNames(file), types)).toEqual([])
  })
})

describe('the command', () => {
  const flagsIn = (text) => found(text, /(?<![\w-])(--[a-z][a-z-]*)/g)
  const flagsByCommand = new Map()

  async function explore(...words) {
    const { stdout } = await toolseal('.', ...words, '--help')
    const [options, commands = ''] = stdout.split('\nOptions:\n')[1].split('\nCommands:\n')
    flagsByCommand.set(words.join(' '), found(options, /^ {2}(?:-\w, )?(--[\w-]+)/gm))
    for (const word of found(commands, /^ {2}(?!help)(\w+)/gm)) await explore(...words, word)
  }
  beforeAll(() => explore())

  test('the reference lists the commands', () => {
    const commands = [...flagsByCommand].filter(([, flags]) => flags.includes('--json')).map(([command]) => command)
    expect(commands).toContain('serve mcp')
    const listed = rowsOf(reference, 'Command').flatMap(([command]) => codeSpans(command))
    expect(listed.sort()).toEqual(commands.sort())
  })

  test("each flag is on its command's page, or on one that the page links to", () => {
    const undocumented = rowsOf(reference, 'Command').flatMap(([cell]) => {
      const [command] = codeSpans(cell)
      const linkedFrom = (text) => found(text, /\]\(([\w-]+\.md)/g).flatMap((name) => pageAt(`docs/${name}`) ?? [])
      const [page] = linkedFrom(cell)
      const documented = [page, ...linkedFrom(page.text)].flatMap(({ text }) => flagsIn(text))
      const flags = missingFrom(['--help', '--json', ...documented], flagsByCommand.get(command))
      return flags.map((flag) => `${command} ${flag}`)
    })
    expect(undocumented).toEqual([])
  })

  test('each flag that the manual names exists', () => {
    const spans = pages.flatMap(({ prose }) => codeSpans(prose)).filter((span) => /^(toolseal |\w+ --|--)/.test(span))
    const ours = spans.filter((span) => !/^(node|npm) /.test(span))
    expect(missingFrom([...flagsByCommand.values()].flat(), ours.flatMap(flagsIn))).toEqual([])
  })

  test('the reference lists the environment variables', () => {
    const listed = rowsOf(reference, 'Environment variable').flatMap(([cell]) => found(cell, /`(TOOLSEAL_\w+)`/g))
    expect(new Set(listed)).toEqual(new Set(found(sources, /'(TOOLSEAL_\w+)'/g)))
  })
})

describe('codes', () => {
  const declarations = read('src/base/codes.ts')
  const inUnions = found(declarations, /'([\w-]+)'/g)
  const inTables = pages.flatMap((page) =>
    rowsOf(sectionOf(page, 'Codes'), 'Code').flatMap(([cell]) => codeSpans(cell)),
  )

  test('each code of a union is in a table', () => {
    expect(missingFrom(inTables, inUnions)).toEqual([])
  })

  test("each code in a table is in a union, but for the one that a proxy's configuration gives", () => {
    expect(missingFrom(inUnions, inTables)).toEqual(['length-required'])
  })

  test('each code of a union is used', () => {
    const uses = sources.replace(declarations, '')
    expect(inUnions.filter((code) => !uses.includes(`'${code}'`) && !uses.includes(`[${code}]`))).toEqual([])
  })
})
