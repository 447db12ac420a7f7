import { expect, test } from 'vitest'
import { findOverlaps } from '../../src/compile/overlaps.js'
import { reader } from '../support/policy.js'
import { fromCase, guard, HOST, JSON_TYPE } from './support.js'

const sent = ({ request, reasons }) =>
  request ? [`${request.method} ${request.url.replace(HOST, '')}`, request.body].filter(Boolean).join(' ') : reasons

test.each([
  [
    'body-all-of',
    'createCanoe',
    { body: { name: 'a', seats: 2, note: 'n' } },
    'POST /canoes {"name":"a","seats":2,"note":"n"}',
  ],
  [
    'body-form-urlencoded',
    'createPass',
    { body: { who: 'a&b', days: [1, 2], extra: { bike: 'yes' } } },
    'POST /passes who=a%26b&days=1&days=2&extra%5Bbike%5D=yes',
  ],
  ['body-omitted', 'purgeBadges', { body: { ids: [1] } }, 'DELETE /badges {"ids":[1]}'],
  ['body-omitted', 'findBadges', { body: {} }, 'POST /badges {}'],
  ['body-root-union', 'createRefund', { body: { iban: 'x' } }, 'POST /refunds {"iban":"x"}'],
  ['body-root-union', 'createRefund', { body: { voucher: 'y' } }, 'POST /refunds {"voucher":"y"}'],
  [
    'discriminator-subtypes',
    'createVessel',
    { body: { kind: 'tank', litres: 40 } },
    'POST /vessels {"kind":"tank","litres":40}',
  ],
  ['large-integers', 'deleteTicket', { id: 45000000 }, 'DELETE /tickets/45000000'],
  ['large-integers', 'deleteTicket', { id: '9007199254740993' }, 'DELETE /tickets/9007199254740993'],
  ['nullable-not-converted', 'createJar', { body: { grams: null } }, 'POST /jars {"grams":null}'],
  ['object-argument-arrives-as-string', 'addPin', { body: { memo: '{"a":1}' } }, 'POST /pins {"memo":"{\\"a\\":1}"}'],
  ['openapi-32-methods', 'queryMaps', { body: { text: 'a' } }, 'QUERY /maps {"text":"a"}'],
  ['openapi-32-methods', 'purgeMaps', {}, 'PURGE /maps'],
  ['path-key-with-query-or-fragment', 'previewJob', { n: 1 }, 'POST /jobs?preview=true&n=1'],
  ['path-key-with-query-or-fragment', 'bulkJob', { n: 1 }, 'POST /jobs?n=1'],
  ['path-value-encoding', 'getFolderSize', { name: 'a/b c?d#e%' }, 'GET /folders/a%2Fb%20c%3Fd%23e%25/size'],
  ['pattern-dialect', 'findFerry', { slot: '12:30', town: 'Åre' }, 'GET /ferries?slot=12%3A30&town=%C3%85re'],
  [
    'query-object-style',
    'listTiles',
    { where: { hue: 'red' }, paging: { page: 2 }, near: { x: 1 } },
    'GET /tiles?where%5Bhue%5D=red&page=2&near=%7B%22x%22%3A1%7D',
  ],
  ['read-only-write-only', 'createLocker', { body: { pin: '1234' } }, 'POST /lockers {"pin":"1234"}'],
  [
    'ref-recursive',
    'createPallet',
    { body: { crates: [{ inner: { name: 'b' } }] } },
    'POST /pallets {"crates":[{"inner":{"name":"b"}}]}',
  ],
  ['server-base-path', 'listOars', {}, 'GET /club/v2/oars'],
  ['swagger2-body-and-form-data', 'addRope', { body: { metres: 5 } }, 'POST /v1/ropes {"metres":5}'],
])('%s: %s sends %j, and the request reads back', async (name, tool, args, wire) => {
  const { call, request } = await fromCase(name)
  const decision = call(tool, args)
  expect(sent(decision)).toBe(wire)
  const { method, url, ...rest } = decision.request
  expect(request(`${method} ${url}`, rest)).toEqual(decision)
})

test.each([
  ['array-without-items', 'createGrid', { ids: ['x'] }, '"ids.0" must be of type integer.'],
  ['body-all-of', 'createCanoe', { body: { name: 'a' } }, '"body.seats" is required.'],
  ['body-omitted', 'findBadges', {}, '"body" is required.'],
  ['body-root-union', 'createRefund', { body: {} }, '"body.iban" is required, or "body.voucher" is required.'],
  ['large-integers', 'deleteTicket', JSON.parse('{"id":9007199254740993}'), 'may have been rounded'],
  ['nullable-not-converted', 'createJar', { body: { label: 1 } }, '"body.label" must be of type string.'],
  [
    'object-argument-arrives-as-string',
    'addPin',
    { body: { place: '{"room":"a"}' } },
    '"body.place" must be of type object.',
  ],
  ['path-value-encoding', 'getFolderSize', { name: '' }, 'cannot be empty'],
  ...['.', '..', '../x'].map((name) => ['path-value-encoding', 'getFolderSize', { name }, '".." segment']),
  ['pattern-dialect', 'findFerry', { slot: '1230' }, '"slot" must match pattern'],
  ['pattern-dialect', 'findFerry', { town: 'A1' }, '"town" must match pattern'],
  ['read-only-write-only', 'createLocker', { body: { pin: '1', serial: 's' } }, '"body.serial" is read-only'],
  [
    'ref-recursive',
    'createPallet',
    { body: { crates: [{ inner: { name: 7 } }] } },
    '"body.crates.0.inner.name" must be of type string.',
  ],
  ['required-with-default', 'getForecast', {}, '"scale" is required.'],
])('%s: %s is denied %j', async (name, tool, args, reason) => {
  const { call } = await fromCase(name)
  expect(call(tool, args)).toEqual({
    outcome: 'deny',
    code: expect.any(String),
    tool,
    reasons: [expect.stringContaining(reason)],
  })
})

const argumentAt = ({ http }, place, name) =>
  Object.keys(http.arguments).find((key) => http.arguments[key].in === place && http.arguments[key].name === name)

test('renamed arguments go out under their wire names, in the order given', async () => {
  const seeds = await fromCase('argument-key-characters')
  const keys = ['page[size]', 'page_size', '$top'].map((name) =>
    argumentAt(seeds.policy.tool('listSeeds'), 'query', name),
  )
  expect(sent(seeds.call('listSeeds', Object.fromEntries(keys.map((key, index) => [key, index + 1]))))).toBe(
    'GET /seeds?page%5Bsize%5D=1&page_size=2&%24top=3',
  )

  const docks = await fromCase('argument-name-collision')
  const at = (place, name) => argumentAt(docks.policy.tool('renameDock'), place, name)
  const args = {
    [at('path', 'code')]: 'old',
    [at('query', 'code')]: 'q',
    [at('query', 'body')]: 'full',
    body: { code: 'new' },
  }
  expect(sent(docks.call('renameDock', args))).toBe('PUT /docks/old?code=q&body=full {"code":"new"}')
})

test('a flattened required body with no field is sent as {}', async () => {
  const { call, request } = await fromCase('body-omitted', { flattenBody: true })
  expect(call('findBadges', {}).request).toMatchObject({ body: '{}', headers: JSON_TYPE })
  expect(request('POST /badges', { headers: JSON_TYPE, body: '{"text":"a"}' }).arguments).toEqual({ text: 'a' })
  expect(request('POST /badges').code).toBe('invalid-arguments')
})

const partsOf = ({ request: { body, headers } }) => new Response(body, { headers }).formData()

test('files go as their bytes', async () => {
  const { call } = await fromCase('body-multipart-or-binary')
  const scan = call('addScan', { body: { image: 'AP8Q', meta: { dpi: 300 } } })
  expect(new Uint8Array(await (await partsOf(scan)).get('image').arrayBuffer())).toEqual(Uint8Array.of(0, 255, 16))
  expect(Buffer.from(scan.request.body).toString()).toContain(
    'name="meta"\r\nContent-Type: application/json\r\n\r\n{"dpi":300}\r\n',
  )
  expect(call('putFirmware', { body: 'AP8Q' }).request).toMatchObject({
    body: Uint8Array.of(0, 255, 16),
    headers: { 'content-type': 'application/octet-stream' },
  })
  expect(call('putFirmware', { body: 'not base64!' }).code).toBe('invalid-arguments')

  const photo = await partsOf(
    (await fromCase('swagger2-body-and-form-data')).call('addPhoto', { body: { photo: 'aGk=', caption: 'c' } }),
  )
  expect([await photo.get('photo').text(), photo.get('caption')]).toEqual(['hi', 'c'])
})

test('headers and cookies are sent, and credentials are accepted but never kept', async () => {
  const { call, request } = await fromCase('header-and-cookie-parameters', { includeHeaders: true })
  const expected = { method: 'GET', url: `${HOST}/trams`, headers: { 'x-depot': 'north', cookie: 'lang=sv' } }
  expect(call('listTrams', { 'X-Depot': 'north', lang: 'sv' }).request).toEqual(expected)
  const decision = request('GET /trams', {
    headers: { 'X-Depot': 'north', Cookie: 'sid=secret; lang=sv', 'X-Key': 'secret', Authorization: 'secret' },
  })
  expect(decision.request).toEqual(expected)
  expect(JSON.stringify(decision)).not.toContain('secret')
})

test('media types match without regard to case or charset', async () => {
  const { call, request } = await fromCase('media-type-variants')
  expect(call('patchLamp', { body: { watts: 5 } }).request.headers['content-type']).toBe('application/merge-patch+json')
  for (const type of ['Application/JSON', 'application/json;charset=UTF-8']) {
    expect(request('PUT /lamp', { headers: { 'Content-Type': type }, body: '{"watts":5}' }).outcome).toBe('allow')
    expect(request('PUT /lamp', { headers: { 'Content-Type': type }, body: '{"watts":"x"}' }).code).toBe(
      'invalid-arguments',
    )
  }
})

test.each([
  ['route-head-request', 'getLedger', [], ['HEAD /ledger']],
  ['route-letter-case', 'exportMembers', ['GET /members/Ada'], ['GET /members/EXPORT', 'GET /Members/export']],
  [
    'route-path-normalisation',
    'getAudit',
    ['GET /pages/intro'],
    [
      '%61udit',
      'audit;v=1',
      '/audit',
      'audit/',
      'x/../audit',
      'x%2F..%2Faudit',
      '',
      '%2561udit',
      'audit%2F',
      'x\\..\\audit',
      'audit%20',
      'audit%3F',
      'audit%00',
      '..;/pages/audit',
      'aud%C4%B1t',
    ].map((rest) => `GET /pages/${rest}`),
  ],
  ['route-precedence', 'getMainRoom', ['GET /barns/b/stock', 'GET /barns/b/x'], ['GET /barns/main/stock']],
  ['route-precedence', 'getStock', ['GET /barns/main/x'], ['GET /barns/main/stock']],
  ['route-precedence', 'getStall', ['GET /barns/b/stock', 'GET /barns/main/x'], ['GET /barns/main/stock']],
])('%s: with %s guarded', async (name, guarded, allowed, denied) => {
  const { request, policy } = await fromCase(name, guard(guarded))
  for (const line of allowed) expect(request(line, {}, reader).outcome, line).toBe('allow')
  for (const line of denied) {
    expect(request(line, {}, reader).outcome, line).toBe('deny')
    expect([guarded, undefined], line).toContain(policy.lookup(...line.split(' '))?.name)
  }
})

test('the most specific template wins, and an overlap is reported', async () => {
  const { policy } = await fromCase('route-precedence')
  expect(['/barns/b/stock', '/barns/b/x'].map((url) => policy.lookup('GET', url).name)).toEqual([
    'getStock',
    'getStall',
  ])
  expect(
    findOverlaps(policy.manifest).map(({ kind, routes }) => [kind, ...routes.map(({ name }) => name).sort()]),
  ).toEqual([['overlap', 'getMainRoom', 'getStock']])
})

test('a withheld operation cannot be reached', async () => {
  const { call, request, policy } = await fromCase('hidden-operation-still-callable', {
    operations: { exclude_tags: ['internal'] },
  })
  expect(call('dumpVaults', {}).code).toBe('unknown-tool')
  expect(
    [call('getVault', { id: 'dump' }), request('GET /vaults/dump'), request('GET /vaults/DUMP')].map(
      ({ code }) => code,
    ),
  ).toEqual(['withheld', 'withheld', 'withheld'])
  expect(policy.lookup('GET', '/vaults/dump')).toBeUndefined()
  expect(request('GET /vaults/7').outcome).toBe('allow')
})

test('a method override is denied', async () => {
  const { request, policy } = await fromCase('route-method-override')
  expect(request('POST /notices').outcome).toBe('allow')
  for (const name of ['X-HTTP-Method-Override', 'X-HTTP-Method', 'X-Method-Override', 'X_HTTP_METHOD_OVERRIDE']) {
    expect(request('POST /notices', { headers: new Headers({ [name]: 'DELETE' }) }).code).toBe('method-override')
    expect(request('POST /notices', { headers: [[name, 'DELETE']] }).code).toBe('method-override')
    expect(request('POST /notices', { headers: [name, 'DELETE'] }).code).toBe('not-evaluated')
    expect(policy.lookup('POST', '/notices', { [name]: 'DELETE' })).toBeUndefined()
  }
  for (const key of ['_method', '%5Fmethod', '.method'])
    expect(request(`POST /notices?${key}=DELETE`).code).toBe('method-override')
})

test('routes sit under the base path, which a base URL replaces', async () => {
  const { policy } = await fromCase('server-base-path')
  const found = (from, ...urls) => urls.map((url) => from.lookup('GET', url)?.name)
  expect(found(policy, '/club/v2/oars', `${HOST}/club/v2/oars`)).toEqual(['listOars', 'listOars'])
  expect(
    found(policy, '/oars', '/club/v2oars', '/x/club/v2/oars', 'https://other.test/club/v2/oars').filter(Boolean),
  ).toEqual([])
  const local = policy.withBaseUrl('http://127.0.0.1:8080/api/')
  expect(found(local, '/api/oars', '/club/v2/oars')).toEqual(['listOars', undefined])
  expect(local.decideCall({ tool: 'listOars' }, reader).request.url).toBe('http://127.0.0.1:8080/api/oars')
})
