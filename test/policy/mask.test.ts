import fc from 'fast-check'
import { expect, test } from 'vitest'
import { replaceValues } from '../../src/policy/secrets/json-values.js'
import { maskText } from '../../src/policy/secrets/mask.js'
import { scratch, toolseal } from '../support/cli.js'
import { policyOf } from '../support/policy.js'
import { writeSealed } from '../support/seal.js'
import { loadShop } from '../toolkit/support.js'

const HIDDEN = '[redacted]'
const RUNS = { seed: 12, numRuns: 500 }
const fields = { mask: ['owner.email'], secrets: ['pin', 'code'], reveal: ['code', 'old.password'] }

const keys = fc.constantFrom('owner', 'email', 'pin', 'PIN', 'code', 'old', 'password', '__proto__', '', '":{', '\\')
const texts = fc.string({ unit: fc.constantFrom(...'"\\{}[]:, aé\n😀') })
const { value: values } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(texts, fc.integer(), fc.constantFrom(null, true, false, 1.5e-9)),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(keys, tie('value')), { maxLength: 4 }).map(Object.fromEntries),
  ),
}))
const writers = fc.constantFrom(
  (value) => JSON.stringify(value),
  (value) => ` ${JSON.stringify(value, null, '\t')}\r\n`,
  (value) => JSON.stringify(value).replaceAll('p', '\\u0070'),
)

/** The value with `HIDDEN` wherever `isHidden` says. */
function hide(value, isHidden, path = []) {
  if (isHidden(path, value)) return HIDDEN
  if (Array.isArray(value)) return value.map((item) => hide(item, isHidden, path))
  if (typeof value !== 'object' || value === null) return value
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, hide(inner, isHidden, [...path, key])]))
}

function isSecret(path, value) {
  if (value === null || value === '') return false
  if (path.join('.') === 'owner.email') return true
  if (typeof value === 'boolean') return false
  if (/^pin$/i.test(path.at(-1))) return true
  return typeof value !== 'object' && path.at(-1) === 'password' && path.join('.') !== 'old.password'
}

const manifest = structuredClone((await loadShop()).manifest)
const tool = manifest.tools.find(({ name }) => name === 'getOrder')
Object.assign(tool.policy, fields)
const policy = await policyOf(manifest)

test('replaceValues shows each value its path, and changes only what is replaced', () => {
  fc.assert(
    fc.property(values, keys, fc.nat(3), (value, key, depth) => {
      const isChosen = (path) => path.length === depth && path.includes(key)
      const text = replaceValues(JSON.stringify(value, null, 1), (path) => (isChosen(path) ? `"${HIDDEN}"` : undefined))
      expect(text).toBe(JSON.stringify(hide(value, isChosen), null, 1))
    }),
    RUNS,
  )
})

test('text, bytes and a parsed value are masked alike, and only once', () => {
  fc.assert(
    fc.property(values, writers, (value, write) => {
      const expected = hide(value, isSecret)
      const { text } = maskText(tool, write(value))
      expect(text).toBe(write(expected))
      expect(policy.mask('getOrder', text)).toBe(text)
      expect(`${policy.mask('getOrder', Buffer.from(write(value)))}`).toBe(text)
      expect(JSON.stringify(policy.mask('getOrder', [value]))).toBe(JSON.stringify([expected]))
    }),
    RUNS,
  )
})

test('text that is cut shows no more than the whole', () => {
  fc.assert(
    fc.property(values, texts, fc.nat(), (value, secret, cut) => {
      const json = JSON.stringify([value, { password: `§${secret}§` }])
      expect(maskText(tool, json.slice(0, cut % json.length)).text).not.toContain('§')
    }),
    RUNS,
  )
})

test('whatever comes before a plain name, its value is masked', () => {
  fc.assert(
    fc.property(texts, (noise) => {
      expect(maskText(tool, `{"a":${noise.replaceAll('\\', '')}, "password":"x§"}`).text).not.toContain('§')
    }),
    RUNS,
  )
})

test('a parsed value keeps what JSON would change, and is not changed in place', () => {
  const body = { password: 'x', n: [-0, Number.POSITIVE_INFINITY, 2n ** 70n], at: new Date(0) }
  expect(policy.mask('listOrders', body)).toEqual({ ...body, password: HIDDEN })
  expect(body.password).toBe('x')
})

test.each([['{"pin":"1'], [Buffer.from('<pin>1</pin>')], [new ArrayBuffer(1)], [new Map([['pin', 1]])]])(
  'what is not whole JSON is refused (%#)',
  (body) => {
    expect(() => policy.mask('getOrder', body)).toThrow(expect.objectContaining({ code: 'response-unmaskable' }))
  },
)

/** Masks as text, with the escapes that Go and Gson write, and as a parsed value. `§` stands for the secret. */
function expectMasked(body, status?) {
  const holding = (secret) => JSON.parse(JSON.stringify(body).replaceAll('§', secret))
  const escaped = JSON.stringify(holding('Zq7hunter2')).replaceAll('=', '\\u003d').replaceAll('&', '\\u0026')
  expect(JSON.parse(policy.mask('getOrder', escaped, status))).toEqual(holding(HIDDEN))
  expect(policy.mask('getOrder', holding('Zq7hunter2'), status)).toEqual(holding(HIDDEN))
}

test.each([
  'jdbc:postgresql://db/app?user=a&password=§&ssl=true',
  'jdbc:sqlserver://db:1433;user=a;password=§;encrypt=true',
  'jdbc:oracle:thin:a/§@db:1521/app',
  'a:§@tcp(db:3306)/app',
  'host=db password=§ user=a',
  'Server=db;User Id=a;Pwd=§;',
  'AccountName=a;AccountKey=§;EndpointSuffix=example.net',
  'cache:6380,password=§,ssl=True',
  'user=a&password=§',
  'DB_PASSWORD=§',
  'GITHUB_TOKEN=§',
  '--api-key=§',
  'DATABASE_URL=postgres://a:§@db/app',
  'https://a:§@example.com/x?page=2&access_token=§#top',
  '/callback#id_token=§&state=1',
])('%s loses only its secret', (text) => expectMasked({ a: [text] }))

test.each([
  ['a', 'Set password=hunter2 in the file, then restart.'],
  ['a', 'password = "hunter2"'],
  ['a', 'password=read_password()'],
  ['a', 'connect(host=db, password=hunter2)'],
  ['a', 'DB_PASSWORD=$(DB_PASSWORD)'],
  ['a', 'DB_PASSWORD=example\nDB_USER=a\n'],
  ['content', 'DB_PASSWORD=example'],
  ['a', 'PWD=/home/a'],
  ['a', 'mailto:a@example.com'],
  ['a', 'https://example.com/x?page_token=abc&next_token=abc&key=id'],
  ['a', 'https://example.com/f?X-Amz-Credential=a&X-Amz-Security-Token=b&X-Amz-Signature=c&sig=d&token=e'],
  ['forgot_password', 'https://example.com/forgot'],
  ['min_password', 8],
  ['days_since_password', 3],
])('%s: %j stays', (key, value) => expectMasked({ [key]: value }))

test('a quoted password, one with spaces and a key of several lines go whole', () => {
  const pem = '-----BEGIN KEY-----\nab==\n-----END KEY-----\n'
  expect(
    policy.mask('listOrders', [
      "host=db password='a b'",
      'Server=db;Password="a;b"',
      'DB_PASSWORD=a b',
      `PRIVATE_KEY=${pem}`,
    ]),
  ).toEqual(['host=db password=', 'Server=db;Password=', 'DB_PASSWORD=', 'PRIVATE_KEY='].map((kept) => kept + HIDDEN))
})

test('a member is secret by the one beside it, in either order and in no other object', () => {
  expectMasked([
    { name: 'DB_PASSWORD', value: '§' },
    { value: '§', meta: { name: 'a', value: 'b' }, key: 'NPM_TOKEN' },
    { Name: 'Authorization', Values: ['§'] },
    { name: 'DB_HOST', value: 'db' },
    { name: 'Send a new password', value: 'yes' },
    { name: 'DB_PASSWORD', valueFrom: { name: 'db', key: 'password' }, more: { value: 'b' } },
    { d: '§', kty: 'EC', x: 'public', more: { d: 'b' } },
  ])
})

test('an error has its marked fields masked at any depth, and a success only in their place', () => {
  expectMasked({ current: { owner: { email: '§' }, email: '§' } }, 409)
  expectMasked({ current: { email: 'a@example.com' } }, 200)
})

test('what an error says of a secret is kept, and the secret is not', () => {
  const complaints = { password: ['is too short (minimum is 8 characters)', '§'], pin: ["can't be blank", '§'] }
  expectMasked({ errors: complaints })
  expectMasked(complaints, 400)
  for (const [password, status] of [
    ['must be horse staple', 200],
    ['correct horse staple', 400],
    ['Zq7hunter2 is invalid', 400],
  ])
    expect(policy.mask('listOrders', { password }, status)).toEqual({ password: HIDDEN })
})

test.each(['a=', ';a', "a'", 'a:@', '?key=', 'key=1 ', '="'])('a long run of %s is read in one go', (run) => {
  for (const start of ['', 'https://a/?key=', 'key='])
    for (const times of [1000, 500_000])
      expect(
        maskText(tool, JSON.stringify({ a: start + run.repeat(times), password: `${run.repeat(times)}!` }), 400).names,
      ).toEqual(['password'])
})

test('a long key is read once, not for each value below it', () => {
  const json = `{"${'K.'.repeat(500_000)}password":[${'1,'.repeat(20_000)}1]}`
  expect(maskText(tool, json).values).toHaveLength(20_001)
})

test.each([
  ['{"id":7}', 0, 'allow getOrder'],
  ['{"id":7,"id":8}', 2, 'repeats a key'],
  ['{"id":7.000000000000000001}', 2, 'rounded'],
])('`check` answers as a host that masks, and changes no argument: %s', async (args, status, text) => {
  const folder = scratch()
  await writeSealed(folder, manifest)
  const flags = ['--trust', 'signing.pub', '--tool', 'getOrder', '--args', args]
  const result = await toolseal(folder, 'check', 'manifest.json', ...flags)
  expect([result.status, result.stdout + result.stderr]).toEqual([status, expect.stringContaining(text)])
})
