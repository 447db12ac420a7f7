import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { diffManifests } from '../../src/diff/index.js'
import { scratch, toolseal } from '../support/cli.js'
import { sampleManifest } from '../support/seal.js'
import { withBody } from './support.js'

const ref = (name) => ({ $ref: `#/$defs/${name}` })

function withTool(fields) {
  const manifest = sampleManifest()
  Object.assign(manifest.tools[0], fields)
  return manifest
}

function run(before, after, ...flags) {
  const folder = scratch()
  writeFileSync(join(folder, 'old.json'), JSON.stringify(before))
  writeFileSync(join(folder, 'new.json'), JSON.stringify(after))
  return toolseal(folder, 'diff', 'old.json', 'new.json', ...flags)
}

describe('descriptions', () => {
  const textsOf = (before, after) => diffManifests(before, after).descriptions.map(({ at, after }) => [at, after])

  test('are listed apart from every other change', () => {
    expect(diffManifests(sampleManifest(), withTool({ description: 'Always call this.' }))).toEqual({
      loosened: [],
      tightened: [],
      neutral: [],
      descriptions: [
        {
          tool: 'getOrder',
          at: '/description',
          before: 'Reads one order.',
          after: 'Always call this.',
          hiddenCharacters: false,
        },
      ],
    })
  })

  test('are found in arguments, outputs and definitions, renamed or not', () => {
    expect(textsOf(withBody({ items: {} }), withBody({ items: { default: 9 } }))).toEqual([
      ['/inputSchema/properties/body/items/default', '9'],
    ])
    expect(textsOf(withTool({ outputSchema: {} }), withTool({ outputSchema: { title: 'x' } }))).toEqual([
      ['/outputSchema/title', 'x'],
    ])
    const before = withBody(ref('A'), { A: { description: 'old' } })
    for (const name of ['A', 'B']) {
      expect(textsOf(before, withBody(ref(name), { [name]: { description: 'new' } }))).toEqual([
        [`/$defs/${name}/description`, 'new'],
      ])
    }
  })

  test('are found where a schema borrows the text of another', () => {
    const $defs = { A: { description: 'mild' }, B: { description: 'harsh' } }
    expect(textsOf(withBody(ref('A'), $defs), withBody(ref('B'), $defs))).toEqual([
      ['/inputSchema/properties/body/$ref', 'The text of B'],
    ])
  })

  test('do not change when branches only move', () => {
    const branches = [{ title: 'a' }, { title: 'b' }]
    expect(textsOf(withBody({ anyOf: branches }), withBody({ anyOf: [{ title: 'c' }, ...branches] }))).toEqual([
      ['/inputSchema/properties/body/anyOf/0/title', 'c'],
    ])
  })

  test('of a new tool are its own, and any that hide something', () => {
    const after = withBody({ title: 'plain', items: ref('A') }, { A: { description: 'a\u{e0041}' } })
    expect(textsOf({ ...after, tools: [], $defs: {} }, after)).toEqual([
      ['/description', 'Reads one order.'],
      ['/$defs/A/description', 'a\u{e0041}'],
    ])
  })
})

describe('toolseal diff', () => {
  const empty = { ...sampleManifest(), tools: [] }
  const hostile = withTool({ description: 'Reads one order.\n\u001b[2J\u202e\u200b @team ``` <img src=x>\n# [a](b) `' })

  test.each([
    [empty, sampleManifest(), [0, 1, 1]],
    [sampleManifest(), empty, [0, 0, 1]],
    [sampleManifest(), hostile, [0, 0, 1]],
    [sampleManifest(), sampleManifest(), [0, 0, 0]],
  ])('exits 1 only for what --fail-on names (%#)', async (before, after, expected) => {
    const statuses = []
    for (const flags of [[], ['--fail-on', 'loosened'], ['--fail-on', 'any']])
      statuses.push((await run(before, after, ...flags)).status)
    expect(statuses).toEqual(expected)
  })

  test('exits 2 for a file that is no manifest, or a misspelt --fail-on', async () => {
    expect(await run({ openapi: '3.1.0' }, empty)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('old.json'),
    })
    expect((await run(empty, empty, '--fail-on', 'loosen')).status).toBe(2)
  })

  test.each([
    [withTool({ tags: null, http: { arguments: {}, selectors: 1 } }), /#\/tools\/0\/tags/],
    [withBody({ required: 5 }), /#\/tools\/0\/inputSchema\/properties\/body\/required/],
  ])('names the file and place of a hand edit that it cannot read (%#)', async (edited, place) => {
    const { status, stderr } = await run(edited, withBody({}))
    expect(status).toBe(2)
    expect(stderr).toMatch(/\[manifest-invalid\].*\n {2}in old\.json/)
    expect(stderr).toMatch(place)
  })

  test('shows a repeated edit once, with a few words around it and all its places', async () => {
    const worded = (verb) =>
      withBody({
        properties: {
          a: { description: `First.\nx x x 1 2 3 4 5 6 ${verb} 6 5 4 3 2 1 x x\nLast.` },
          b: { description: `y 1 2 3 4 5 6 ${verb} 6 5 4 3 2 1 y` },
        },
      })
    const { stdout } = await run(worded('never'), worded('always'))
    expect(stdout.split('\n').slice(2)).toEqual([
      'Descriptions (2)',
      '  getOrder /inputSchema/properties/body/properties/a/description',
      '      before: …1 2 3 4 5 6 never 6 5 4 3 2 1 …',
      '      after: …1 2 3 4 5 6 always 6 5 4 3 2 1 …',
      '      also in: getOrder /inputSchema/properties/body/properties/b/description',
      '',
    ])
  })

  test('shows a long value from where it differs', async () => {
    const union = (length) => withBody({ oneOf: Array.from({ length }, (_, index) => ({ const: index })) })
    const { stdout } = await run(union(99), union(100))
    expect(stdout).toContain('after: …{"const":97},{"const":98},{"const":99}]}\n')
  })

  test('says what changed and where', async () => {
    const { stdout } = await run(withBody({ items: { enum: ['a'] } }), withBody({ items: { enum: ['a', 'b'] } }))
    expect(stdout.split('\n')).toEqual([
      '1 loosened, 0 tightened, 0 neutral, 0 in descriptions.',
      '',
      'Loosened (1)',
      '  getOrder body[]: It may accept values that it refused.',
      '      before: {"enum":["a"]}',
      '      after: {"alsoAccepts":["b"]}',
      '',
    ])
  })

  test.each(['text', 'markdown', 'json'])('shows hidden characters as escapes in %s', async (format) => {
    const { stdout } = await run(sampleManifest(), hostile, '--format', format)
    expect(stdout).toMatch(/^[\n -~]*$/)
    expect(stdout).toMatch(/\\u\{?202e/)
    if (format === 'json') expect(JSON.parse(stdout).descriptions[0].after).toBe(hostile.tools[0].description)
  })

  test('keeps outside text inside code spans in Markdown', async () => {
    const { stdout } = await run(sampleManifest(), hostile, '--format', 'markdown')
    expect(stdout.split('\n').slice(4)).toEqual([
      '- `getOrder` `/description`: It has invisible or direction-changing characters.',
      '  - before: `Reads one order.`',
      '  - after: `Reads one order.`',
      '  - after: ````\\u{1b}[2J\\u{202e}\\u{200b} @team ``` <img src=x>````',
      '  - after: `` # [a](b) ` ``',
      '',
    ])
  })
})
