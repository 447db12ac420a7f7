import fc from 'fast-check'
import { expect, test } from 'vitest'
import { admin, reader } from '../support/policy.js'
import { bodyOf, fromPaths, list, object } from './support.js'

const text = fc.string({ unit: fc.constantFrom(...'abcAB012abc', ...' ,;=&+%/.|?#[]é😀'), minLength: 1, maxLength: 4 })
const SCALARS = [
  [{ type: 'string' }, text],
  [{ type: 'integer' }, fc.maxSafeInteger()],
  [{ type: 'number' }, fc.double({ min: -1e9, max: 1e9, noNaN: true })],
  [{ type: 'boolean' }, fc.boolean()],
]
const STYLES = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
}

/** A schema with the arbitrary for its values. `name` keeps the keys of two exploded objects apart. */
const typed = (name) =>
  fc
    .tuple(fc.constantFrom(...SCALARS), fc.constantFrom('scalar', 'array', 'object'))
    .map(([[schema, values], kind]) => {
      if (kind === 'array') return [list(schema), fc.array(values, { minLength: 1, maxLength: 3 })]
      if (kind === 'scalar') return [schema, values]
      return [
        object({ [`${name}x`]: schema, [`${name}y`]: schema }),
        fc.record({ [`${name}x`]: values, [`${name}y`]: values }),
      ]
    })

const parameter = (name, place) =>
  fc
    .tuple(typed(name), fc.constantFrom(...STYLES[place], 'content'), fc.boolean())
    .map(([[schema, values], style, explode]) => {
      const written = style === 'content' ? { content: { 'application/json': { schema } } } : { schema, style, explode }
      return { name, values, declared: { name, in: place, required: true, ...written } }
    })

const operation = fc.record({
  method: fc.constantFrom('post', 'put', 'delete'),
  parameters: fc.tuple(
    parameter('p', 'path'),
    fc.constantFrom('query', 'header', 'cookie').chain((place) => parameter('q', place)),
    parameter('r', 'query'),
  ),
  fields: fc.tuple(typed('f'), typed('g')),
  mediaType: fc.constantFrom('application/json', 'application/x-www-form-urlencoded', 'multipart/form-data'),
})

test('the request that a call builds gets the same tool and the same outcome', async () => {
  const operations = fc.sample(operation, { seed: 1, numRuns: 120 })
  const paths = operations.map(({ method, parameters, fields: [[f], [g]], mediaType }, index) => [
    `/r${index}/{p}/end`,
    {
      [method]: {
        operationId: `op${index}`,
        parameters: parameters.map(({ declared }) => declared),
        requestBody: bodyOf(object({ f, g }), mediaType),
      },
    },
  ])
  const { call, policy } = await fromPaths(Object.fromEntries(paths))
  const counts = { built: 0, refused: 0 }
  for (const [index, { parameters, fields }] of operations.entries()) {
    const values = Object.fromEntries(parameters.map(({ name, values }) => [name, values]))
    const property = fc.property(
      fc.record({ ...values, body: fc.record({ f: fields[0][1], g: fields[1][1] }) }),
      (args) => {
        const decision = call(`op${index}`, args)
        counts[decision.request ? 'built' : 'refused']++
        if (!decision.request)
          return void expect(decision.reasons[0]).toMatch(
            /divides the items|goes in a header|goes in the path|"\.\." segment/,
          )
        const { outcome, tool, arguments: read } = policy.decideRequest(decision.request, admin)
        expect({ outcome, tool }).toEqual({ outcome: decision.outcome, tool: decision.tool })
        // One item with an escaped delimiter is on the wire what many clients send for two items.
        const isLoneItem = (value) => Array.isArray(value) && value.length === 1 && /[,;]/.test(value[0])
        if (!Object.values(args).some(isLoneItem)) expect(read).toEqual(decision.arguments)
        expect(policy.decideRequest(decision.request, reader).code).toBe(call(tool, args, reader).code)
      },
    )
    fc.assert(property, { seed: index, numRuns: 10 })
  }
  expect(counts.built).toBeGreaterThan(counts.refused * 5)
})
