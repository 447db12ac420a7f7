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
