import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compile } from '../../src/compile/compile.js'
import { diffManifests } from '../../src/index.js'
import { isPlainSecretName } from '../../src/manifest/secret-names.js'
import { maskBody } from '../../src/policy/secrets/mask.js'
import { errorsOf, READER, single, verdictOf, warningsOf } from './support.js'

const text = { type: 'string' }
const password = { type: 'string', format: 'password' }
const object = (properties, more = {}) => ({ type: 'object', properties, ...more })
const list = (items) => ({ type: 'array', items })
const ref = (name, more = {}) => ({ $ref: `#/components/schemas/${name}`, ...more })
const said = (description) => ({ ...text, description })
const response = (schema, type = 'application/json') => ({ description: 'ok', content: { [type]: { schema } } })
const api = (schema, schemas = {}, { method = 'GET', path = '/things', ...fields } = {}) =>
  single(method, { responses: { 200: response(schema) }, ...fields }, { path, document: { components: { schemas } } })
const toolOf = async (description, options = {}) => (await compile(description, options)).manifest.tools[0]
const secretsOf = async (description, options = {}) => (await toolOf(description, options)).policy.secrets
const ruled = (lists) => ({ rules: [{ match: {}, ...lists }] })

test.each(
  `password db_password DB_PASSWORD dbpassword password2 clientSecret secret SECRET_KEY authorization_header APIKey
  x-api-key id_token refreshToken AWS_SECRET_ACCESS_KEY password_hash issuer_password`.split(/\s+/),
)('%s is a plain name', (name) => {
  expect(isPlainSecretName(name)).toBe(true)
})

test.each(
  `has_password hasPassword IS_SECRET user_has_api_key nextPageToken public_key public_api_key password_changed_at token
  key secretName secrets imagePullSecret valid_token masked_api_key PWD api_key_id requirePassword
  min_password days_since_password forgot_password`.split(/\s+/),
)('%s is not', (name) => {
  expect(isPlainSecretName(name)).toBe(false)
})

test('a caller with no grant gets no secret from the case', async () => {
  const { tools } = (await compile(readFileSync('test/fixtures/cases/secrets-in-open-reads.yaml'))).manifest
  const open = tools.filter(({ policy }) => policy.default === 'allow')
  expect(open.map(({ name, policy }) => [name, policy.secrets])).toEqual([
    ['getRestConfig', ['db_password', 'jwt_secret']],
  ])
  expect(tools.filter(({ policy }) => policy.sensitivity === 'sensitive')).toHaveLength(4)
})

describe('marks', () => {
  test.each([
    ['names', object({ auth_token: text, db: object({ connectionString: text }) }), ['auth_token', 'connectionString']],
    ['a list of them', object({ recovery_codes: list(text) }), ['recovery_codes']],
    ['a number', object({ pin: { type: 'integer' } }), ['$.pin']],
    ['an object with no fields', object({ credentials: { type: 'object' } }), ['credentials']],
    ['a format', list(object({ a: object({ value: password }), value: text })), ['a.value']],
    ['a vendor', object({ a: { ...text, 'x-ms-secret': true }, b: { ...text, 'x-sensitive': false } }), ['$.a']],
    ['our extension', object({ a: object({ b: text }, { 'x-tool-secret': true }) }), ['$.a']],
    ['a map', object({ a: { additionalProperties: password } }), ['a.*']],
    ['the whole body', password, ['$']],
    [
      'a union',
      { oneOf: [object({ a: password }), { allOf: [object({ b: { anyOf: [password] } })] }] },
      ['$.a', '$.b'],
    ],
    ['a description', object({ key: said('The API key.'), a: object({ key: said('The tag key.') }) }), ['$.key']],
    [
      'a holder',
      object({ api_keys: list(object({ key: text })), tags: list(object({ key: text })) }),
      ['api_keys.key'],
    ],
    ['a card', object({ number: text, card: object({ number: text, cvc: text }) }), ['card.number', 'cvc']],
    ['the company of a key', object({ decryptionKey: text, otherKey: text }), ['$.otherKey', 'decryptionKey']],
    ['a kind of key', object({ storageAccountPrimaryKey: text, sortKey: text }), ['$.storageAccountPrimaryKey']],
    ['the key of a certificate', object({ cert: text, key: text }), ['$.key']],
    ['a pair of keys', object({ primaryKey: text, secondaryKey: text }), ['$.primaryKey', '$.secondaryKey']],
    [
      'a secret beside an object of its name',
      object({ a: object({ secret: text }), secret: object({ b: text }) }),
      ['a.secret'],
    ],
    [
      'a description alone',
      object({ a: said('The password of the user.'), b: said('Keep this secret.') }),
      ['$.a', '$.b'],
    ],
    [
      'a private key that mentions the public one',
      object({ hostKey: said('The private key. See the public key.') }),
      ['$.hostKey'],
    ],
    [
      'the key of a service',
      object({ mailgun_key: text, acmeKey: said('The key for the Acme service.') }),
      ['$.acmeKey', '$.mailgun_key'],
    ],
    ['a key beside its secret', object({ acme_key: text, acme_secret: text }), ['$.acme_key', 'acme_secret']],
    [
      'words after a name',
      object({ api_key_live: text, passwordForProxy: text }),
      ['api_key_live', 'passwordForProxy'],
    ],
    ['a key store, but not its name', object({ keystoreContent: text, keystore: text }), ['keystoreContent']],
    ['a code', object({ access_code: text, authCode: said('Exchanged for a token.') }), ['$.authCode', 'access_code']],
    ['a cookie and a salt', object({ cookie: text, salt: said('Of the hash.') }), ['$.cookie', '$.salt']],
    ['the content of a secret', object({ data: text, secret: object({ data: text }) }), ['secret.data']],
    ['a write-only field that no name masks', object({ seed: { ...password, writeOnly: true } }), ['$.seed']],
  ])('%s', async (_, schema, expected) => {
    expect(await secretsOf(api(schema))).toEqual(expected)
    expect(await secretsOf(api(schema, {}, { method: 'POST' }))).toEqual(expected)
  })

  test.each([
    { nextPageToken: text, next_token: password, continuationToken: text, token: said('Gets the next page.') },
    { public_key: text, ssh_keys: list(object({ key: text })), primaryKey: text, idempotency_key: text },
    { token_id: text, token_type: text, secretName: text, secret_arn: text, token_last_eight: text },
    { secret_count: { type: 'integer' }, max_tokens: { type: 'integer' }, password: { type: 'boolean' } },
    { secret: object({ secretName: text }), secretKeyRef: object({ name: text, key: said('The key of the secret.') }) },
    { secrets: { ...text, enum: ['read', 'write'] }, secret: said('The name of the secret.') },
    { token: said('The last four characters.'), card_number: said('The masked card number.') },
    { token: text, symbol: text, decimals: { type: 'integer' } },
    { password: { ...password, writeOnly: true } },
    { a: said('The password policy.'), b: said('The name of the secret.'), keyId: said('The API key that was used.') },
    { a: said('The secret in Secret Manager.'), hostKey: said('The public key that goes with the private key.') },
    {
      authCode: said('Given by the bank for the payment.'),
      salt: said('In grams.'),
      cookie: said('The name to read.'),
    },
    { label_keys: list(text), uri: said('A connection string for psql.') },
    { data: text, content: text, country_code: text, connection: text, credit: text },
  ])('%j holds no secret', async (fields) => {
    expect((await toolOf(api(object(fields)))).policy).not.toHaveProperty('secrets')
  })

  test.each([
    ['private_key', 'Latest version of the private key, in PEM'],
    ['auth_token', 'Decrypted version of the token'],
    ['token', 'Decrypted version of the token'],
    ['access_token', 'Bearer type of token for calling the API'],
    ['api_key', 'Indicates the key that the client sends'],
    ['client_secret', 'Sent with the ID of the API key'],
    ['cvv', 'The three digit number of the card'],
    ['recovery_code', 'Plaintext version of the recovery code'],
    ['deploy_token', 'What the runner logs in with. Lists show its last four characters.'],
    ['connection_string', 'Full path to the database, with its password'],
    ['pwd_hash', ''],
    ['intercomUserHash', ''],
    ['licensee', 'The key of one licensee. It begins with `sk_`.'],
    ['chat_hash', 'An HMAC of the user id, for identity verification.'],
    ['console_url', 'Where to connect. It includes a token that lasts an hour.'],
    ['site_key', 'Authenticates the site to the collector.'],
    ['channelKey', 'Used to authenticate to the channel.'],
  ])('%s is marked as "%s"', async (name, description) => {
    expect(await secretsOf(api(object({ [name]: said(description) })))).toEqual([expect.stringContaining(name)])
  })

  test.each([
    ['private_key', 'Path to the PEM file.'],
    ['credentials', 'The ARN or name of credentials.'],
    ['maxKeys', 'The maximum number of keys to use for encryption.'],
    ['commit_hash', 'Identifies the commit.'],
    ['intercom_id', ''],
    ['pwd', 'The working folder.'],
    ['key_prefix', 'A key starts with sk_.'],
    ['next_url', 'A link that contains the page token.'],
    ['docs_url', 'This URL does not include the token.'],
    ['passwordUri', 'The URI of a file containing the password.'],
    ['site_key', 'The public key that authenticates the widget.'],
    ['channelKey', 'The key of the channel.'],
  ])('%s is not marked as "%s"', async (name, description) => {
    expect(await secretsOf(api(object({ [name]: said(description) })))).toBeUndefined()
  })

  test('a JSON Web Key has private members, and a point has none', async () => {
    const key = object(Object.fromEntries('kty n e x d p q dp dq qi k'.split(' ').map((name) => [name, text])))
    expect(await secretsOf(api(object({ a: key, point: object({ d: text, k: text }) })))).toEqual(
      'a.d a.dp a.dq a.k a.p a.q a.qi'.split(' '),
    )
  })

  test.each([
    ...'/apps/1/environment /hooks/1/signing-key /clusters/1/creds /db/1/connection-uri /users/1/totp /me/pats'
      .split(' ')
      .map((path) => [path, 'deny']),
    ...'/environments /environment/prod /user/ssh_signing_keys /credits /paths /files/1/download-url /totp/status'
      .split(' ')
      .map((path) => [path, 'allow']),
  ])('a bare read of %s is %s', async (path, expected) => {
    expect((await toolOf(single('GET', {}, { path }))).policy.default).toBe(expected)
  })

  test('a mark counts beside a reference and on a shared schema, and stays out of the published ones', async () => {
    const schemas = { Plain: text, Hidden: { ...text, 'x-tool-secret': true } }
    const fields = { a: ref('Plain', { 'x-tool-secret': true }), b: ref('Plain'), c: list(ref('Hidden')) }
    const { manifest } = await compile({ ...api(object(fields), schemas), openapi: '3.0.3' })
    expect(manifest.tools[0].policy.secrets).toEqual(['$.a', '$.c'])
    expect(JSON.stringify(manifest)).not.toContain('x-tool-secret')
  })

  test('a shared pair is secret only under a holder that says so', async () => {
    const schema = object({ secrets: list(ref('Pair')), tags: list(ref('Pair')) })
    expect(await secretsOf(api(schema, { Pair: object({ key: text, value: text }) }))).toEqual(['secrets.value'])
  })

  test('a mark counts in every response, and a name only in a success', async () => {
    const [a, b] = [response(object({ a: password })), response(object({ b: password }))]
    const secrets = (responses) => secretsOf(single('GET', { responses }))
    expect(await secrets({ 200: response(object({})), 202: a, 400: b })).toEqual(['$.a', '$.b'])
    const [stated, named] = [{ c: { 'x-tool-secret': true } }, { cvc: text }].map((each) => response(object(each)))
    expect(await secrets({ 200: a, 404: { $ref: '#/none' }, 409: stated })).toEqual(['$.a', '$.c'])
    expect(await secrets({ 200: a, 422: named, default: stated })).toEqual(['$.a', '$.c'])
    expect(await secrets({ default: named })).toEqual(['cvc'])
  })

  test('a parent has the secrets of its subtypes, and a subtype not those of its siblings', async () => {
    const schemas = {
      Store: object({ kind: text }, { discriminator: { propertyName: 'kind' } }),
      Sql: { allOf: [ref('Store'), object({ password: text })] },
      Disk: { allOf: [ref('Store'), object({ path: text })] },
    }
    expect(await secretsOf(api(ref('Store'), schemas))).toEqual(['password'])
    expect(await secretsOf(api(ref('Disk'), schemas))).toBeUndefined()
  })

  test('under recursion a field is known by its holder, and its namesakes are shown at every depth', async () => {
    const schemas = {
      Card: object({ number: password, replaces: ref('Card') }),
      Invoice: object({ number: text, card: ref('Card'), previous: ref('Invoice') }),
    }
    const tool = await toolOf(api(ref('Invoice'), schemas))
    expect([tool.policy.secrets, tool.policy.reveal]).toEqual([['**.card.number', '**.replaces.number'], undefined])
    const invoice = (number, previous?) => ({ number: 'A-1', card: { number, replaces: { number } }, previous })
    const chain = (number) => invoice(number, invoice(number, invoice(number)))
    expect(maskBody(tool, chain('4242'))).toEqual(chain('[redacted]'))
  })

  test('so a list of results is not taken for a secret `value`', async () => {
    const schemas = { User: object({ name: text, boss: ref('User'), seed: object({ value: password }) }) }
    expect(await secretsOf(api(object({ value: list(ref('User')) }), schemas))).toEqual(['**.seed.value'])
  })

  test('paths that double at each of many levels are not listed', async () => {
    const level = (n) => [
      `S${n}`,
      n === 3000 ? object({ seed: password }) : object({ a: ref(`S${n + 1}`), b: ref(`S${n + 1}`) }),
    ]
    const schemas = Object.fromEntries(Array.from({ length: 3001 }, (_, n) => level(n)))
    expect(await secretsOf(api(ref('S0'), schemas))).toEqual(['**.a.seed', '**.b.seed'])
  })

  test('in any graph of schemas, in either order of keys, no marked value comes through', async () => {
    const member = fc.oneof(
      fc.constantFrom(text, password),
      fc.nat(3).map((n) => ref(`S${n}`)),
    )
    const field = fc.oneof(
      member,
      member.map(list),
      member.map((each) => ({ additionalProperties: each })),
    )
    const shape = fc.dictionary(fc.constantFrom('value', 'key', 'data', 'a', 'secret'), field, {
      noNullPrototype: true,
    })
    const reversed = (value) =>
      value?.constructor === Object
        ? Object.fromEntries(
            Object.entries(value)
              .map(([key, held]) => [key, reversed(held)])
              .reverse(),
          )
        : value
    const property = fc.asyncProperty(fc.array(shape, { minLength: 4, maxLength: 4 }), async (shapes) => {
      const sample = (schema, depth) => {
        if (schema.type === 'string') return schema.format ? 'hunter2' : 'plain'
        if (schema.items) return [sample(schema.items, depth)]
        if (schema.additionalProperties) return { other: sample(schema.additionalProperties, depth) }
        const fields = depth > 3 ? [] : Object.entries(shapes[schema.$ref.at(-1)] ?? {})
        return Object.fromEntries(fields.map(([name, each]) => [name, sample(each, depth + 1)]))
      }
      const description = api(ref('S0'), Object.fromEntries(shapes.map((fields, n) => [`S${n}`, object(fields)])))
      const tool = await toolOf(description)
      expect(JSON.stringify(maskBody(tool, sample(ref('S0'), 0)))).not.toContain('hunter2')
      expect((await toolOf(reversed(description))).policy).toEqual(tool.policy)
    })
    await fc.assert(property, { seed: 1, numRuns: 300 })
  })

  test('the wording marks what it names', async () => {
    const path = '/runners/registration-token'
    expect(await secretsOf(single('GET', { responses: { 200: { description: 'ok' } } }, { path }))).toEqual(['token'])
    expect(await secretsOf(single('DELETE', {}, { path }))).toBeUndefined()
    const keys = object({ data: list(object({ name: text, key: text })) })
    expect(await secretsOf(api(keys, {}, { path: '/api-keys' }))).toEqual(['data.key'])
    expect(await secretsOf(api(keys))).toBeUndefined()
  })
})

describe('x-tool-secret', () => {
  const free = { 'x-tool-secret': false }

  test('false lifts a mark, and frees a plain name at its place alone', async () => {
    const schema = object({ a: ref('Hidden', free), riddle: object({ secret: { ...text, ...free } }), secret: text })
    const tool = await toolOf(api(schema, { Hidden: password }))
    expect(tool.policy).toMatchObject({ secrets: ['$.secret'], reveal: ['riddle.secret'] })
    expect(maskBody(tool, { a: 'x', riddle: { secret: 'x' }, secret: 'x' })).toEqual({
      a: 'x',
      riddle: { secret: 'x' },
      secret: '[redacted]',
    })
  })

  test('false frees nothing that another schema marks', async () => {
    const union = { oneOf: [object({ secret: { ...text, ...free } }), object({ secret: text })] }
    const tree = { Tree: object({ secret: { ...text, ...free }, next: ref('Tree') }) }
    for (const description of [api(union), api(object({ secret: text, tree: ref('Tree') }), tree)])
      expect(maskBody(await toolOf(description), { secret: 'x' })).toEqual({ secret: '[redacted]' })
  })

  test.each([
    ['extension-invalid', api(object({ a: { 'x-tool-secret': 'true' } }))],
    ['extension-unknown', api(object({ a: { 'x-tool-secrets': true } }))],
    ['extension-unknown', api(object({ a: { 'x-tools-secret': true } }))],
    ['extension-misplaced', api(text, {}, { 'x-tool-secret': true })],
    ['extension-misplaced', api(object({ a: text, 'x-tool-secret': true }))],
    ['extension-misplaced', api(object({ a: { xml: { 'x-tool-secret': true } } }))],
    ['extension-misplaced', api(object({ a: { 'x-tool-publish': false } }))],
    ['extension-misplaced', single('GET', { responses: { 200: { ...response(text), 'x-tool-secret': true } } })],
    ['extension-misplaced', single('GET', { parameters: [{ name: 'a', in: 'query', 'x-tool-secret': true }] })],
  ])('mistake %# is %s', async (code, description) => {
    expect(await errorsOf(description)).toMatchObject([{ code }])
  })

  test('on a response header it fails the build, unless the header lifts it', async () => {
    const Hidden = { ...text, 'x-tool-secret': true }
    const errors = (header) =>
      errorsOf(
        single(
          'GET',
          { responses: { 302: { description: 'moved', headers: { Location: header } } } },
          { document: { components: { schemas: { Hidden } } } },
        ),
      )
    for (const header of [{ schema: { ...Hidden } }, { schema: ref('Hidden') }, response(ref('Hidden'))])
      expect(await errors(header)).toMatchObject([
        { code: 'extension-misplaced', pointer: expect.stringMatching(/headers\/Location$/) },
      ])
    for (const schema of [text, ref('Hidden', free)]) expect(await errors({ schema })).toEqual([])
  })

  test("another vendor's `x-top-secret` is no slip for it", async () => {
    expect(await errorsOf(api(object({ a: { 'x-top-secret': true, 'x-totp-secret': true } })))).toEqual([])
  })
})

describe('rules', () => {
  const account = api(object({ email: text, apiUser: text, password: text, card: object({ seed: password }) }))

  test.each([
    [['PASSWORD'], ['card.seed'], ['password']],
    [['seed'], ['password'], ['card.seed']],
    [['*.seed'], ['password'], ['card.seed']],
    [['**.card.seed'], ['password'], ['card.seed']],
    [['$.password'], ['card.seed', 'password'], ['$.password']],
    [['card.*'], ['password'], ['card.password', 'card.seed']],
    [['email'], ['card.seed', 'password'], undefined],
    [['*'], undefined, ['card.seed', 'password']],
  ])('reveal: %j leaves %j and shows %j', async (reveal, secrets, unmasked) => {
    const { policy } = await toolOf(account, ruled({ reveal }))
    expect([policy.secrets, policy.reveal, policy.unmasked]).toEqual([secrets, reveal, unmasked])
  })

  test.each([
    [{ reveal: ['*'] }, ['client_secret']],
    [{ reveal: ['client_secret'] }, ['client_secret']],
    [{ reveal: ['app.*'] }, ['app.client_secret']],
    [{ reveal: ['password'] }, []],
    [{ reveal: ['*'], mask: ['client_secret'] }, []],
    [{}, []],
  ])('a new secret under %j loosens %j', async (lists, fields) => {
    const build = async (app) =>
      (await compile(api(object({ password: text, app: object(app) })), ruled(lists))).manifest
    const { loosened } = diffManifests(await build({ id: text }), await build({ id: text, client_secret: text }))
    expect(loosened).toMatchObject(fields.map((at) => ({ code: 'secret-unmasked', at })))
  })

  test('a rule may name the end of a path', async () => {
    const tool = await toolOf(account, ruled({ mask: ['**.owner.email'], reveal: ['**.demo.password'] }))
    const body = (hidden) => ({ email: 'x', password: hidden, owner: { email: hidden }, demo: { password: 'x' } })
    const nested = (hidden) => ({ ...body(hidden), a: [{ b: body(hidden) }] })
    expect(maskBody(tool, nested('x'))).toEqual(nested('[redacted]'))
  })

  test('reveal lifts no mask', async () => {
    const tool = await toolOf(account, ruled({ reveal: ['*'], mask: ['email'] }))
    expect(maskBody(tool, { email: 'x', password: 'x' })).toEqual({ email: '[redacted]', password: 'x' })
  })

  test.each([
    ['', 'Give a name'],
    ['items[].token', 'Write "items.token"'],
    ['$.items[*].token', 'Write "$.items.token"'],
    ['a..b', 'Write "a.b"'],
    ['$..token', 'Write "token"'],
    ['/items/0/token', 'Write "items.token"'],
    ['/token', 'Write "$.token"'],
    [' email', 'Write "email"'],
    ['email ', 'Write "email"'],
    ['email.', 'Write "email"'],
    ['email,name', 'an entry of its own'],
    ['**.email', 'Write "email"'],
    ['$..card.seed', 'Write "**.card.seed"'],
    ['card.**.seed', 'only at the start'],
    ['**', 'Give a name'],
    ['*_token', 'list each name in full'],
    ['email, phone', 'an entry of its own'],
  ])('the entry "%s" is refused', async (entry, advice) => {
    for (const key of ['mask', 'reveal'])
      expect(await errorsOf(account, ruled({ [key]: [entry] }))).toMatchObject([
        { code: 'field-malformed', pointer: `/rules/0/${key}/0`, message: expect.stringContaining(advice) },
      ])
  })

  test.each([
    ['emial', 'email'],
    ['emails', 'email'],
    ['api_user', 'apiUser'],
    ['crad.seed', 'card.seed'],
    ['card.0.seed', 'card.seed'],
    ['$.seed', 'seed'],
    ['**.crad.seed', '**.card.seed'],
  ])('mask: [%s] is taken for a slip', async (entry, meant) => {
    expect(await errorsOf(account, ruled({ mask: [entry] }))).toMatchObject([
      { code: 'mask-misspelled', message: expect.stringContaining(`"${meant}"?`) },
    ])
  })

  test('a declared mask passes, and any other is a warning', async () => {
    expect(
      await warningsOf(account, ruled({ mask: ['EMAIL', 'card.seed', '*.seed', 'card.*', '**.card.seed', '$'] })),
    ).toEqual([])
    expect(await warningsOf(account, ruled({ mask: ['phone'] }))).toEqual(['mask-undeclared'])
    expect(await warningsOf(account, ruled({ mask: ['email', 'emails'] }))).toEqual(['mask-undeclared'])
  })
})

describe('media types', () => {
  const csv = response(object({ a: text }), 'text/csv')

  test('a tool with something to mask asks for JSON alone', async () => {
    const accept = async (schema, options = {}) =>
      (await toolOf(single('GET', { responses: { 200: response(schema, 'application/hal+json'), 206: csv } }), options))
        .http.accept
    expect(await accept(object({ a: text }))).toBe('application/hal+json, text/csv')
    expect(await accept(object({ a: password }))).toBe('application/hal+json')
    expect(await accept(object({ a: text }), ruled({ mask: ['a'] }))).toBe('application/hal+json')
    const any = single('GET', { responses: { 200: response(object({ a: password }), '*/*') } })
    expect((await toolOf(any)).http.accept).toBe('application/json')
  })

  test.each([
    ['text/plain', password],
    ['application/xml', object({ password: text })],
  ])('a secret in %s needs a grant instead', async (type, schema) => {
    const description = single('GET', { responses: { 200: response(schema, type) } })
    const { policy, http } = await toolOf(description)
    expect([policy.sensitivity, policy.secrets, http.accept]).toEqual(['sensitive', undefined, type])
    expect(policy.unmasked).toHaveLength(1)
    expect(await verdictOf(description, ruled({ set: { sensitivity: 'internal' }, override: true }))).toBe(READER)
  })

  test('each tool that a mask shuts is named, for its `except`', async () => {
    const get = (operationId) => ({ get: { operationId, responses: { 200: csv } } })
    const description = { ...single('GET', {}), paths: { '/a': get('rows'), '/b': get('totals') } }
    const { diagnostics } = await compile(description, ruled({ mask: ['a'] }))
    expect(diagnostics.find(({ code }) => code === 'mask-needs-json').message).toMatch(/^rows, totals declare no/)
  })

  test('a mask on a tool that has no JSON is said to shut it', async () => {
    expect(await warningsOf(single('GET', { responses: { 200: csv } }), ruled({ mask: ['a'] }))).toEqual([
      'mask-needs-json',
    ])
  })
})
