// One API, and seeded requests for it: ordinary ones, each with up to three changes that parsers disagree on.
import fc from 'fast-check'
import { bodyOf, FORM_TYPE, GUARDED, inPath, JSON_TYPE, list, object, query } from '../../policy/support.js'
import { describeApi } from '../../support/describe.js'

const [text, integer] = [{ type: 'string' }, { type: 'integer' }]
const capped = { type: 'integer', maximum: 10 }
const deep = { style: 'deepObject', explode: true }
const plain = { quota: capped, maxDisks: capped, balance: { ...integer, readOnly: true }, note: text, tags: list(text) }
const account = { $ref: '#/components/schemas/Account' }
const form = object({ ...plain, amount: integer, owner: object(plain) })
const filePath = inPath('name', text, { description: 'The path of the file' })
const post = (operationId, requestBody, parameters = []) => ({ post: { operationId, parameters, requestBody } })

export const FIELDS = [...Object.keys(plain), 'amount', 'owner', 'members', 'ratio']
export const MOST_AMOUNT = 10
export const description = describeApi(
  {
    '/records': {
      get: {
        operationId: 'listRecords',
        parameters: [
          query('tenant'),
          query('limit', capped),
          query('ratio', { type: 'number' }),
          query('archived', { type: 'boolean' }),
          query('id', list(integer)),
          query('filter', { type: 'object' }, deep),
          { name: 'X-Shop', in: 'header', required: true, schema: text },
          { name: 'region', in: 'cookie', required: true, schema: text },
        ],
      },
    },
    '/records/export': { get: { operationId: 'exportRecords', ...GUARDED } },
    '/records/{name}': { get: { operationId: 'getRecord', parameters: [filePath] } },
    '/records/{name}/log': { get: { operationId: 'getLog', parameters: [filePath], ...GUARDED } },
    '/users': post('createUser', bodyOf(account)),
    '/pay': post('pay', bodyOf(form, FORM_TYPE['content-type'], { owner: deep }), [
      query('amount', integer),
      query('force', { type: 'boolean' }),
    ]),
    '/uploads': post('upload', bodyOf(object({ ...plain, amount: integer }), 'multipart/form-data'), [
      query('amount', integer),
    ]),
  },
  {
    servers: [{ url: 'http://127.0.0.1/v1' }],
    components: {
      schemas: { Account: object({ ...plain, ratio: { type: 'number' }, owner: account, members: list(account) }) },
    },
  },
)
export const rules = [
  { match: { names: ['pay', 'upload'] }, require: { properties: { amount: { maximum: MOST_AMOUNT } } } },
  { match: { names: ['pay'] }, approve_when: { required: ['force'], properties: { force: { const: true } } } },
]

const any = fc.constantFrom
const escaped = (raw) => [...Buffer.from(raw)].map((byte) => `%${byte.toString(16).padStart(2, '0')}`).join('')
const SPELLINGS = [
  (key) => key.toUpperCase(),
  (key) => key[0].toUpperCase() + key.slice(1),
  (key) => key.replace('s', 'ſ').replace('k', '\u212a'),
  (key) => key.replace(/[A-Z]/, (letter) => `_${letter.toLowerCase()}`),
  (key) => `${key}x`,
]
const KEY_FORMS = [
  '[$]',
  '$[]',
  '$[0]',
  '$[x]',
  '$]',
  '$[',
  ']$',
  ' $',
  '$.x',
  'x[$]',
  'owner[$]',
  '__proto__[$]',
  '$\0',
]
const WORDS = ['', 'a b', 'é😀', 'a,b', 'a=b', 'a&limit=9', '100%', '[x]', 'a]=b', 'a;b', 'null', '"a"', 'a\\b', 'j:1']
const RAW_WORDS = [
  'a+b',
  'a%2Bb',
  'a%2',
  '%ff',
  '%00',
  '%2541',
  'a=b',
  'a]=b',
  'a%5D=b',
  'a;b',
  'a;limit=9',
  'a?b',
  'a,b',
]
const BOOLEANS = ['true', 'false', 'True', 'FALSE', '1', '0', '', 't', 'on']
const NUMBERS = [
  '',
  'null',
  '0',
  '-0',
  '7',
  '999',
  '07',
  '1e1',
  '1.0',
  '0.1',
  '6.022e23',
  '2.5E+18',
  '1e400',
  '1e-400',
  '9007199254740993',
  '10000000000000001',
]
const COUNTS = any(3, 19, 21, 101, 500, 985, 995, 1001, 1100)

const spelled = (keys) => fc.tuple(any(...keys), any(...SPELLINGS)).map(([key, spell]) => spell(key))
const bracketed = (keys) => fc.tuple(any(...keys), any(...KEY_FORMS)).map(([key, form]) => form.replace('$', key))

/** Up to three changes to a list, each of which is a function. */
const changed = (start, ...changes) =>
  fc.array(fc.oneof(...changes), { maxLength: 3 }).map((steps) => steps.reduce((items, step) => step(items), start))
const adding = (items) =>
  fc.tuple(items, fc.boolean()).map(
    ([more, isFirst]) =>
      (all) =>
        isFirst ? [...more, ...all] : [...all, ...more],
  )
const setting = (pairs) => pairs.map((pair) => (all) => [...all.filter(([key]) => key !== pair[0]), pair])
const one = (key, value) => fc.tuple(key, value).map((pair) => [pair])
const repeated = (pair) => COUNTS.map((count) => Array.from({ length: count }, (_, index) => pair(index)))

/** A query or a form. `words` and `numbers` are its keys of each type, and `many` is that of its list. */
function pairs(start, { words, numbers, many, nested, flags }) {
  const keys = [...words, ...numbers]
  const encode = any(encodeURIComponent, encodeURI, escaped)
  const encoded = (texts) => fc.tuple(texts, encode).map(([text, write]) => write(text))
  const depths = fc.integer({ min: 1, max: 8 }).map((depth) => `${nested}${'[a]'.repeat(depth)}`)
  return changed(
    start,
    setting(fc.tuple(any(...words), encoded(any(...WORDS)))),
    setting(fc.tuple(any(...words), any(...RAW_WORDS))),
    setting(fc.tuple(any(...numbers), encoded(any(...NUMBERS)))),
    adding(one(encoded(fc.oneof(spelled(keys), bracketed(keys), any(...keys))), any('1', '999'))),
    adding(one(encoded(depths), any('1'))),
    adding(one(any(...numbers, many), any('')).map(([[key]]) => [[key]])),
    ...(flags ? [setting(fc.tuple(any(...flags), any(...BOOLEANS))), adding(any([flags]))] : []),
    adding(repeated(() => [])),
    adding(repeated((index) => [many, index])),
    adding(repeated((index) => [`${nested}[rows][${index}][n]`, index])),
  ).map((all) => all.map((pair) => pair.join('=')).join('&'))
}

const FORM_KEYS = { words: ['note'], numbers: ['quota', 'maxDisks', 'balance', 'amount'], many: 'tags', nested: 'x' }
const amount = any(...Array(12).fill('?amount=1'), '?amount=2', '?amount=999', '?Amount=999&amount=1', '?amount=1;')

const queries = pairs(
  [
    ['tenant', 'acme'],
    ['limit', '5'],
    ['filter[owner]', 'ada'],
  ],
  {
    words: ['tenant', 'filter[owner]'],
    numbers: ['limit', 'ratio'],
    flags: ['archived'],
    many: 'id',
    nested: 'filter',
  },
).map((search) => ({
  method: 'GET',
  url: `/v1/records?${search}`,
  headers: [
    ['X-Shop', 'a'],
    ['Cookie', 'region=eu'],
  ],
}))

const headers = changed(
  [
    ['X-Shop', 'a'],
    ['Cookie', 'region=eu'],
  ],
  setting(fc.tuple(any('X-Shop'), any('a, b', 'é', 'a\tb', '%41', '"a"', 'A;b=c'))),
  setting(
    fc.tuple(
      any('Cookie'),
      any(
        'region="eu"',
        'region=e%20u',
        'region=e u',
        'region=e"u',
        'region=e\\u',
        'region=é',
        'region=e+u',
        'region=e,u',
        'region =eu',
        'region= eu',
        'region="',
        'region="e"u"',
        'region=j:1',
        'region=j%3A%5B1%5D',
        'a="; region=eu; b="',
        'a=1,region=us; region=eu',
        'a=1;region=eu',
        'region=eu; region=us',
        'Region=us; region=eu',
        'region; region=eu',
        'regi%6Fn=us; region=eu',
      ),
    ),
  ),
  adding(one(any('x-shop', 'X_Shop', 'X-Other', 'X-HTTP-Method-Override'), any('b'))),
  adding(one(any('Cookie'), any('other=1', 'region=us'))),
  adding(repeated(() => ['x', '1'])),
).map((lines) => ({ method: 'GET', url: '/v1/records', headers: lines }))

const SEGMENT_PIECES = [
  'a',
  'b7',
  'export',
  'EXPORT',
  '%65xport',
  'log',
  '/log',
  '%2Flog',
  '%252F',
  '/',
  '.',
  '..',
  '%2e',
  ';v=1',
  '%3B',
  '.json',
  '%20',
  '+',
  '%C3%A9',
  '%3F',
  '%23',
  '\\',
  ':',
  '*',
  '%25',
]
const paths = fc
  .tuple(
    any(...Array(8).fill('/v1/records/'), '/v1/Records/', '/v1//records/', '/v1/%72ecords/', '/v1/x/../records/'),
    fc.array(any(...SEGMENT_PIECES), { minLength: 1, maxLength: 3 }),
  )
  .map(([start, pieces]) => ({ method: 'GET', url: start + pieces.join(''), headers: [] }))

const slashes = fc
  .tuple(
    fc.array(fc.oneof(any('a', 'b7', 'c.md'), any(...SEGMENT_PIECES)), { minLength: 1, maxLength: 3 }),
    any('', '/'),
  )
  .map(([pieces, end]) => ({ method: 'GET', url: `/v1/records/${pieces.join('/')}${end}`, headers: [] }))

const forms = fc
  .tuple(
    amount,
    pairs(
      [
        ['quota', '1'],
        ['note', 'a'],
        ['owner[quota]', '2'],
      ],
      FORM_KEYS,
    ),
    any(...Array(8).fill(''), '; charset=UTF-8', ';charset=iso-8859-1'),
    any(...Array(20).fill(''), '&force', ...BOOLEANS.map((word) => `&force=${word}`)),
  )
  .map(([search, body, charset, force]) => ({
    method: 'POST',
    url: `/v1/pay${search}${force}`,
    headers: [['Content-Type', FORM_TYPE['content-type'] + charset]],
    body,
  }))

const HEADS = [
  'name=$',
  'NAME="$"',
  'name="$"; filename="a"',
  'name="x"; name="$"',
  "name*=utf-8''$",
  'name="$"\r\nContent-Type: text/plain; charset=utf-16le',
  'name="$"\r\nContent-Transfer-Encoding: quoted-printable',
  'name="$"\r\nContent-Type: text/plain; charset=us-ascii',
  'name="$"\r\nContent-Type: application/octet-stream',
  'name="$"\r\nContent-Type: application/json',
  'name = "$"',
]
const parts = changed(
  [
    ['quota', '1'],
    ['note', 'a'],
  ],
  setting(fc.tuple(any('note'), any(...WORDS, 'a\r\nb', '\r\n--', '=41', '\ufeffa'))),
  setting(fc.tuple(any(...FORM_KEYS.numbers), any(...NUMBERS))),
  setting(fc.tuple(any('note'), any('a', '=41', '"é"'), any(...HEADS))),
  adding(
    one(fc.oneof(spelled(FORM_KEYS.numbers), bracketed(FORM_KEYS.numbers), any('quot%61', 'quot\\a')), any('1', '999')),
  ),
  adding(repeated((index) => ['tags', index])),
)
const multiparts = fc.tuple(amount, parts, any('b', '"b"')).map(([search, all, boundary]) => ({
  method: 'POST',
  url: `/v1/uploads${search}`,
  headers: [['Content-Type', `multipart/form-data; boundary=${boundary}`]],
  body: `${all.map(([name, text, head = 'name="$"']) => `--b\r\nContent-Disposition: form-data; ${head.replace('$', name)}\r\n\r\n${text}\r\n`).join('')}--b--\r\n`,
}))

const JSON_KEYS = ['quota', 'maxDisks', 'balance']
const members = changed(
  [
    ['quota', '1'],
    ['note', '"a"'],
  ],
  setting(
    fc.tuple(
      any('note'),
      any(...WORDS.map((word) => JSON.stringify(word)), '"\\ud83d"', '"\\u0000"', '"\\ud83d\\ude00"'),
    ),
  ),
  setting(fc.tuple(any('ratio', 'ratio', 'maxDisks'), any(...NUMBERS))),
  adding(one(fc.oneof(spelled(JSON_KEYS), any(...JSON_KEYS, 'quot\\u0061', '\\u0051uota')), any('1', '999'))),
  adding(one(any('__proto__', 'constructor', 'other'), any('{"balance":1}', '{"prototype":{"balance":1}}', '1'))),
  setting(fc.tuple(any(...JSON_KEYS, 'note', 'tags', 'owner', 'members'), any('null', '[null]'))),
  adding(repeated((index) => [`k${index}`, '1'])),
).map((all) => `{${all.map(([key, value]) => `"${key}":${value}`).join(',')}}`)
const jsons = fc
  .tuple(members, any('$', '$', '{"owner":$}', '{"members":[{},$]}', '{"Owner":$}', '$ ', '\ufeff$', '$ {"quota":999}'))
  .map(([inner, around]) => ({
    method: 'POST',
    url: '/v1/users',
    headers: Object.entries(JSON_TYPE),
    body: around.replace('$', inner),
  }))

export const KINDS = { paths, slashes, queries, headers, forms, multiparts, jsons }
