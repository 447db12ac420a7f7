import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { diffManifests } from '../../src/diff/index.js'
import { createPolicy } from '../../src/policy/policy.js'
import { ToolIndex } from '../../src/policy/tool-index.js'
import { describeApi } from '../support/describe.js'

const schema = { type: 'object', properties: { client_secret: { type: 'string' } } }
const secret = { responses: { 200: { description: '', content: { 'application/json': { schema } } } } }

const segment = fc.constantFrom('a', 'A', 'b', 'a.x', 'a;p', '{}', '{}', '{}.x', '{+}', '{path_}')
const operation = fc.record({
  method: fc.constantFrom('get', 'get', 'head'),
  segments: fc.array(segment, { minLength: 1, maxLength: 3 }),
  end: fc.constantFrom('', '', '', '/'),
  extras: fc.constantFrom({}, {}, { 'x-tool-publish': false }, { 'x-tool-sensitivity': 'sensitive' }, secret),
})

const values = ['a', 'A', 'a.x', 'z', 'a%2Fb', 'a%3F', '%3F', 'a;p']
const longer = (paths) => paths.flatMap((path) => values.map((value) => `${path}/${value}`))
const urls = [...longer(['']), ...longer(longer([''])), ...longer(['/a/a', '/a/z', '/b/a', '/z/b'])].flatMap((url) => [
  url,
  `${url}/`,
])

function pathsOf(operations) {
  const paths = {}
  for (const [index, { method, segments, end, extras }] of operations.entries()) {
    const path = `/${segments.map((text, place) => text.replace('}', text.includes('_') ? `${place}}` : `v${place}}`)).join('/')}${end}`
    paths[path] = { ...paths[path], [method]: { operationId: `op${index}`, ...extras } }
  }
  return paths
}

function allowedBy(manifest) {
  const policy = createPolicy({ tools: new ToolIndex(manifest), digest: '', seal: {}, now: Date.now })
  const caller = { id: 'granted all that remains', grants: ['op1', 'op2', 'op3'] }
  /** The request as the backend gets it, if it is allowed. */
  return (request) => {
    const { outcome, request: rebuilt } = policy.decideRequest(request, caller)
    return outcome === 'allow' && { ...request, url: rebuilt?.url ?? request.url }
  }
}

test('where a route goes and nothing is loosened, the policy allows no new request', async () => {
  let harmless = 0
  const some = fc.array(operation, { minLength: 2, maxLength: 4 })
  const property = fc.asyncProperty(some, fc.boolean(), async ([first, ...others], isBelow) => {
    // Routes that start alike are the ones that reach each other, and chance makes few.
    const segments = isBelow ? [...others[0].segments.slice(0, 2), first.segments[0]] : first.segments
    const operations = [{ ...first, segments }, ...others]
    const { manifest: before } = await compile(describeApi(pathsOf(operations)))
    const stays = ({ name }) => name !== 'op0'
    const after = { ...before, tools: before.tools.filter(stays), withheld: before.withheld.filter(stays) }
    if (diffManifests(before, after).loosened.length > 0) return
    harmless++
    const [was, is] = [allowedBy(before), allowedBy(after)]
    const requests = ['GET', 'HEAD'].flatMap((method) =>
      urls.flatMap((url) => [true, false].map((rebuild) => ({ method, url, rebuild }))),
    )
    // Another spelling of what could always be sent is nothing new.
    const isNew = (request, sent = is(request)) => sent && !was(request) && !was(sent)
    expect(requests.filter((request) => isNew(request))).toEqual([])
  })
  const granted = { method: 'get', end: '', extras: { 'x-tool-sensitivity': 'sensitive' } }
  const examples = [
    [
      [
        { ...granted, segments: ['b'] },
        { ...granted, segments: ['a', '{}'] },
      ],
      true,
    ],
  ]
  await fc.assert(property, { examples, seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) })
  expect(harmless).toBeGreaterThan(25)
})
