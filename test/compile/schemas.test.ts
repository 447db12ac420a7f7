import { describe, expect, test } from 'vitest'
import { compile } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { accepts, codes, compileCase, failure, json, ref, roundTrip } from './support.js'

describe('reported faults', () => {
  test.each([
    ['body-all-of', [{ name: 'a', seats: 2, note: 'n' }], [{ name: 'a' }, { seats: 2 }]],
    ['body-root-union', [{ iban: 'x' }, { voucher: 'y' }], [{}]],
    ['discriminator-subtypes', [{ kind: 'tank', litres: 40 }, { kind: 'jar' }], [{ kind: 'tank', litres: 'x' }, {}]],
    ['nullable-not-converted', [{ grams: null }], [{ label: null }, { label: 5 }]],
    ['read-only-write-only', [{ pin: '1234' }], [{ pin: '1', serial: 's' }, {}]],
    ['ref-left-dangling', [{ bins: { a: { size: { cm: 3 } } } }], [{ bins: { a: { size: { cm: 'x' } } } }]],
    ['ref-recursive', [{ crates: [{ inner: { name: 'b' } }] }], [{ crates: [{ inner: { name: 7 } }] }]],
    ['sloppy-document', [{ wood: 'oak' }, {}], [{ wood: 'elm' }]],
  ])('%s: the body accepts what the description does', async (name, valid, invalid) => {
    const { manifest } = await compileCase(name)
    const { inputSchema } = manifest.tools.find(({ http }) => http.body)
    const check = accepts(manifest, inputSchema)
    expect(Object.keys(inputSchema).sort()).toEqual(expect.not.arrayContaining(['allOf', 'oneOf', 'anyOf']))
    expect(valid.filter((body) => !check({ body }))).toEqual([])
    expect(invalid.filter((body) => check({ body }))).toEqual([])
  })

  test.each([
    ['nullable-enum-or-composed', [{ grade: null, maker: null }], [{ grade: 'c' }, { maker: 5 }]],
    ['read-only-write-only', [{ serial: 's1' }], [{}]],
    ['output-differs-from-schema', [{ id: 'a' }], [{ queue: 3 }]],
    ['output-not-an-object', [['a']], [{}]],
    ['yaml-scalars-retyped', [{}], [[]]],
  ])('%s: the output does too', async (name, valid, invalid) => {
    const { manifest } = await compileCase(name)
    const check = accepts(manifest, manifest.tools[0].outputSchema)
    expect(valid.filter((value) => !check(value))).toEqual([])
    expect(invalid.filter((value) => check(value))).toEqual([])
  })

  test('shared schemas stand once, and unused ones not at all', async () => {
    const { manifest, bytes } = await compileCase('ref-inlining-explodes')
    expect(Object.keys(manifest.$defs)).toHaveLength(13)
    expect(bytes.length).toBeLessThan(4000)
  })

  test('YAML scalars keep their types', async () => {
    const { properties } = (await compileCase('yaml-scalars-retyped')).manifest.tools[0].inputSchema
    expect([properties.edition.enum, properties.state.enum]).toEqual([['2031-04-05'], ['on', 'off', 'NO']])
  })

  test('a sloppy document gets located warnings', async () => {
    const { manifest, diagnostics } = await compileCase('sloppy-document')
    expect(manifest.tools[0].inputSchema.properties.body.properties.wood).toEqual({
      type: 'string',
      enum: ['oak', 'ash'],
    })
    expect(diagnostics.map(({ code, line }) => [code, line])).toEqual([
      ['schema-slip', 19],
      ['required-on-property', 19],
    ])
  })

  test('bytes have no output schema', async () => {
    const [tool] = (await compileCase('output-binary')).manifest.tools
    expect([tool.outputSchema, tool.http.accept]).toEqual([undefined, 'image/png'])
  })
})

describe('dialects', () => {
  test.each([
    [
      'exclusive bounds as flags',
      { type: 'number', minimum: 1, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
      [5],
      [1],
    ],
    ['bounds as text', { type: 'integer', maximum: '5' }, [5], [6]],
    ['x-nullable', { type: 'string', 'x-nullable': true }, [null], [1]],
    ['nullable with no type', { nullable: true }, [null, 1], []],
    ['nullable beside oneOf', { type: 'object', nullable: true, oneOf: [{ required: ['a'] }] }, [null, { a: 1 }], [{}]],
    ['a tuple', { type: 'array', items: [{ type: 'string' }], additionalItems: false }, [['a']], [[1], ['a', 'b']]],
    ['numbers in a string enum', { type: 'string', enum: [1, true] }, ['1', 'true'], [1]],
    ['text in a number enum', { type: 'integer', enum: ['1'] }, [1], ['1']],
    ['an enum on the array', { type: 'array', items: { type: 'string' }, enum: ['a'] }, [['a']], [['b']]],
    ['an empty enum', { type: 'string', enum: [] }, ['a'], [1]],
    ['a type synonym', { type: 'Int' }, [1], [1.5]],
    ['required on a property', { properties: { a: { type: 'string', required: true } } }, [{ a: '' }], [{}]],
    ['dependencies', { dependencies: { a: ['b'], c: { required: ['d'] } } }, [{ a: 1, b: 1 }], [{ a: 1 }, { c: 1 }]],
    ['keywords that steer a validator', { $async: true, $id: 'a', id: 'a', $schema: 'x', type: 'string' }, ['a'], [1]],
    [
      'properties named like keywords',
      { properties: { $ref: { type: 'string' }, nullable: { type: 'string' } } },
      [{ $ref: '' }],
      [{ $ref: 1 }, { nullable: 1 }],
    ],
  ])('%s', async (_, schema, valid, invalid) => {
    const { takes } = await roundTrip(schema)
    expect(valid.filter((body) => takes(body) !== true)).toEqual([])
    expect(invalid.filter(takes)).toEqual([])
  })

  test('what stands beside a $ref constrains only from 3.1 on', async () => {
    const schema = { ...ref('Text'), maxLength: 1 }
    expect((await roundTrip(schema, { Text: { type: 'string' } }, '3.0.3')).takes('ab')).toBe(true)
    expect((await roundTrip(schema, { Text: { type: 'string' } }, '3.1.0')).takes('ab')).toBe(false)
  })

  test('$id, $anchor and nested $defs resolve', async () => {
    const schemas = {
      A: {
        $id: 'https://schemas.example.test/a',
        properties: { b: { $ref: 'b' }, c: { $ref: '#/$defs/c' } },
        $defs: { c: { type: 'boolean' } },
      },
      B: { $id: 'https://schemas.example.test/b', type: 'integer' },
      D: { $anchor: 'dee', type: 'string' },
    }
    const { takes } = await roundTrip({ properties: { a: ref('A'), d: { $ref: '#dee' } } }, schemas, '3.1.0')
    expect([{ a: { b: 1, c: true }, d: '' }, { a: { b: '' } }, { a: { c: 1 } }, { d: 1 }].map(takes)).toEqual([
      true,
      false,
      false,
      false,
    ])
  })

  test('__proto__ and constructor are ordinary names', async () => {
    const schemas = JSON.parse('{"__proto__": {"type": "string"}, "constructor": {"type": "integer"}}')
    const properties = JSON.parse(
      `{"__proto__": ${JSON.stringify(ref('__proto__'))}, "constructor": ${JSON.stringify(ref('constructor'))}}`,
    )
    const { tool, manifest } = await roundTrip({ properties }, schemas)
    expect(Object.keys(tool.inputSchema.properties.body.properties)).toEqual(['__proto__', 'constructor'])
    expect(Object.values(manifest.$defs)).toHaveLength(2)
    expect((await failure(roundTrip(ref('toString')))).code).toBe('reference-unresolved')
  })

  test('an input keyword whose meaning is lost fails; an output one only warns', async () => {
    expect((await failure(roundTrip({ type: 'strin' }))).code).toBe('operation-invalid')
    const { diagnostics } = await compile(
      describeApi({ '/x': { get: { responses: { 200: json({ pattern: '(' }) } } } }),
    )
    expect(codes(diagnostics)).toEqual(['schema-slip'])
  })

  test.each([[{ A: ref('B'), B: ref('A') }], [{ A: { allOf: [ref('A')] } }]])(
    'a schema that is only itself is invalid',
    async (schemas) => {
      expect((await failure(roundTrip(ref('A'), schemas))).message).toMatch(/defined by itself/)
    },
  )

  test('a long chain of references does not overflow the stack', async () => {
    const schemas = Object.fromEntries(
      Array.from({ length: 20_000 }, (_, n) => [`S${n}`, { properties: { next: ref(`S${(n + 1) % 20_000}`) } }]),
    )
    const { manifest } = await compile(
      describeApi({ '/x': { post: { requestBody: json(ref('S0')) } } }, { components: { schemas } }),
    )
    expect(Object.keys(manifest.$defs)).toHaveLength(20_000)
  })
})

describe('read-only and write-only fields', () => {
  const Id = { type: 'string', readOnly: true }

  test('are seen through $ref and allOf, whichever part requires them', async () => {
    const schemas = {
      Id,
      Declares: { properties: { id: ref('Id') } },
      Requires: { required: ['id', 'name'], properties: { id: { type: 'string' } } },
    }
    const { takes, returns } = await roundTrip({ allOf: [ref('Declares'), ref('Requires')] }, schemas)
    expect([{ name: 1 }, { name: 1, id: 'a' }, {}].map(takes)).toEqual([true, false, false])
    expect([{ name: 1 }, { name: 1, id: 'a' }].map((value) => returns(value))).toEqual([false, true])
  })

  test('split only the shared schemas that differ by direction', async () => {
    const schemas = {
      Outer: { properties: { inner: ref('Inner'), plain: ref('Plain') } },
      Inner: { properties: { id: Id } },
      Plain: { type: 'string' },
    }
    const { manifest } = await roundTrip(ref('Outer'), schemas)
    expect(Object.keys(manifest.$defs).sort()).toEqual(['Inner', 'Inner.input', 'Outer', 'Outer.input', 'Plain'])
  })

  test('leave a oneOf alone when they tell no branches apart', async () => {
    const { takes } = await roundTrip({
      oneOf: [{ required: ['iban'], properties: { id: Id } }, { required: ['card'] }],
    })
    expect([{ iban: 1 }, { iban: 1, card: 1 }].map(takes)).toEqual([true, false])
  })

  test.each([
    [{ required: ['id'], properties: { id: { anyOf: [Id, { type: 'null' }] } } }],
    [{ required: ['id'], anyOf: [{ properties: { id: Id } }, { properties: { id: Id, a: {} } }] }],
  ])('are seen through a union', async (schema) => {
    expect([{}, { id: 'a' }].map((await roundTrip(schema)).takes)).toEqual([true, false])
  })

  test('do not make the branches of a oneOf clash', async () => {
    const { takes } = await roundTrip({ oneOf: [{ required: ['id'], properties: { id: Id } }, { required: ['name'] }] })
    expect(takes({ name: 'a' })).toBe(true)
  })
})

describe('discriminators', () => {
  const heir = (parent, field) => ({ allOf: [ref(parent), { properties: { [field]: { type: 'integer' } } }] })
  const own = { required: ['kind'], properties: { kind: { type: 'string' } } }
  const mapping = { Cat: '#/components/schemas/Cat', Dog: 'Dog' }
  const heirs = { Cat: heir('Pet', 'lives'), Dog: heir('Pet', 'bark') }

  test.each([
    ['heirs chosen by name', { Pet: { ...own, discriminator: 'kind' }, ...heirs }],
    [
      'a union of its own heirs',
      { Pet: { ...own, oneOf: [ref('Cat'), ref('Dog')], discriminator: { propertyName: 'kind', mapping } }, ...heirs },
    ],
    [
      'inside an allOf member',
      { Pet: { allOf: [{ ...own, discriminator: { propertyName: 'kind', mapping } }] }, ...heirs },
    ],
    [
      'through another name',
      { Pet: ref('Animal'), Animal: { ...own, discriminator: { propertyName: 'kind', mapping } }, ...heirs },
    ],
    [
      'repeated by each heir',
      {
        Pet: { ...own, discriminator: { propertyName: 'kind', mapping } },
        Cat: { ...heirs.Cat, discriminator: { propertyName: 'kind', mapping } },
        Dog: { ...heirs.Dog, discriminator: { propertyName: 'kind', mapping } },
      },
    ],
  ])('%s', async (_, schemas) => {
    const { takes } = await roundTrip(ref('Pet'), schemas)
    expect(
      [{ kind: 'Cat', lives: 9 }, { kind: 'Dog', bark: 1 }, { kind: 'Cat', lives: 'x' }, { lives: 9 }].map(takes),
    ).toEqual([true, true, false, false])
  })

  test.each([{}, { oneOf: [ref('Cat')] }])('in 3.1 an heir may be a $ref with fields beside it', async (union) => {
    const schemas = {
      Pet: { ...own, ...union, discriminator: { propertyName: 'kind' } },
      Cat: { ...ref('Pet'), properties: { lives: { type: 'integer' } } },
    }
    const { takes } = await roundTrip(ref('Pet'), schemas, '3.1.0')
    expect([9, 'x'].map((lives) => takes({ kind: 'Cat', lives }))).toEqual([true, false])
  })

  test('a schema that extends a plain union keeps the union', async () => {
    const schemas = { Pay: { oneOf: [{ required: ['card'] }, { required: ['iban'] }] }, Refund: heir('Pay', 'amount') }
    const { takes } = await roundTrip(ref('Refund'), schemas)
    expect([{ card: 1, amount: 1 }, { amount: 1 }].map(takes)).toEqual([true, false])
  })
})
