import { describe, expect, test } from 'vitest'
import { compile, diffManifests } from '../../src/index.js'
import { describeApi } from '../support/describe.js'
import { admin, policyOf } from '../support/policy.js'
import { bodyOf, FORM_TYPE, fromPaths, JSON_TYPE, object, oneTool, query, rule } from './support.js'

const header = (name, rest = {}) => ({ name, in: 'header', schema: { type: 'string' }, ...rest })
const scheme = (place, name, description) => ({ type: 'apiKey', in: place, name, description })
const SCHEMES = {
  components: {
    securitySchemes: {
      key: scheme('header', 'X-Api-Key', 'Acts on behalf of its owner'),
      sudoHeader: scheme('header', 'Sudo'),
      sudoQuery: scheme('query', 'sudo'),
      role: scheme('header', 'X-su', 'The id of the role to impersonate'),
    },
  },
}

describe.each([true, false])('with rebuild: %s', (rebuild) => {
  test.each([
    ...['Sudo', 'X-Sudo', 'x_su', 'Impersonate-User', 'Impersonate-Group', 'Impersonate-Extra-scopes', 'As-User'],
    ...['On-Behalf-Of', 'X-On-Behalf-Of', 'X_On_Behalf_Of', 'X-Act-As', 'X-Run-As-User', 'es-security-runas-user'],
    ...['X-Remote-User', 'X-WEBAUTH-USER', 'X-Forwarded-User', 'Stripe-Account', 'Dropbox-API-Select-User'],
    ...['X-Redmine-Switch-User', 'X-Impersonated-User', 'X-Impersonate-Tenant', 'X-Impersonate-Service-Account'],
    ...['X-Login-As', 'X-Masquerade', 'X-Acme-Sudo', 'X-Acme-As-User', 'X-Acme-Act-As-User', 'X-Acme-Run-As'],
  ])('the header %s is denied', async (name) => {
    const { request } = await oneTool({}, {}, SCHEMES)
    const decision = request('POST /things', { headers: { [name]: 'ada' }, rebuild })
    expect(decision).toMatchObject({ outcome: 'deny', code: 'impersonation' })
    expect(decision.reasons[0]).toContain('`impersonate`')
  })

  test.each(['?sudo=ada', '?Sudo=ada', '?sudo[]=ada', '?%73udo=ada', '?as_user_id=1', '?doAs=ada', '?_switch_user=a'])(
    '%s is denied, also with an approval',
    async (search) => {
      const { request } = await oneTool({ 'x-tool-approval-required': true }, {}, SCHEMES)
      expect(request(`POST /things${search}`, { rebuild }, admin, { approvedBy: 'bo' }).code).toBe('impersonation')
    },
  )

  test('credentials and ordinary headers pass', async () => {
    const { request } = await oneTool({}, {}, SCHEMES)
    const names = ['X-Api-Key', 'Authorization', 'User-Agent', 'X-Forwarded-For', 'X-Forwarded-Host', 'X-Request-Id']
    names.push('X-Alias-User', 'X-Canvas-User-Id', 'X-Has-Role', 'X-Save-As', 'X-Login-Hint')
    const headers = { ...Object.fromEntries(names.map((name) => [name, 'a'])), cookie: 'user=1; theme=dark' }
    expect(request('POST /things', { headers, rebuild }).outcome).toBe('allow')
  })
})

test('a cookie or a body field cannot do it either, and a declared field is data', async () => {
  const schema = object({ on_behalf_of: { type: 'string' } })
  const content = { 'application/json': { schema }, 'application/x-www-form-urlencoded': { schema } }
  const { call, request } = await oneTool({ requestBody: { content } })
  expect(request('POST /things', { headers: { cookie: 'a=1; sudo=ada' } }).code).toBe('impersonation')
  expect(request('POST /things', { headers: FORM_TYPE, body: 'sudo=ada' }).code).toBe('impersonation')
  expect(request('POST /things', { headers: JSON_TYPE, body: '{"sudo":"ada"}' }).code).toBe('impersonation')
  expect(call('op', { body: { as_user_id: 1 } }).code).toBe('impersonation')
  expect(call('op', { body: { on_behalf_of: 'acct_1', config: { sudo: true } } }).outcome).toBe('allow')
})

test('a field that a security scheme names is denied even where the body declares it', async () => {
  const { call } = await oneTool({ requestBody: bodyOf(object({ sudo: { type: 'string' } })) }, {}, SCHEMES)
  expect(call('op', { body: { sudo: 'ada' } }).code).toBe('impersonation')
})

test('a declared parameter is no argument, and no object can spread into one', async () => {
  const parameters = [
    query('onBehalfOfContentOwner'),
    header('X-Child', { description: 'Make the request on behalf of this customer' }),
    query('impersonated', { type: 'boolean' }),
    query('sudo', { type: 'boolean' }),
    query('filter', { type: 'object', additionalProperties: true }),
  ]
  const { policy, call, request } = await oneTool({ parameters }, { includeHeaders: true })
  expect(Object.keys(policy.tool('op').inputSchema.properties).sort()).toEqual(['filter', 'impersonated', 'sudo'])
  expect(request('POST /things?onBehalfOfContentOwner=a').code).toBe('impersonation')
  expect(request('POST /things', { headers: { 'x-child': 'a' } }).code).toBe('impersonation')
  expect(call('op', { filter: { run_as: 'ada' } }).code).toBe('impersonation')
  expect(call('op', { impersonated: true, sudo: true, filter: { user: 'ada' } }).outcome).toBe('allow')
})

test('a required one is a warning at the build and a denial after it', async () => {
  const paths = { '/things': { post: { operationId: 'op', parameters: [header('As-User', { required: true })] } } }
  const { manifest, diagnostics } = await compile(describeApi(paths))
  expect(diagnostics.map(({ code }) => code)).toEqual(['impersonation-required'])
  const call = { tool: 'op', arguments: { 'As-User': '1' } }
  expect((await policyOf(manifest)).decideCall(call, admin).code).toBe('impersonation')
})

test('a version 1 manifest, which lists it as a credential, denies it too', async () => {
  const { manifest } = await compile(describeApi({ '/things': { post: { operationId: 'op' } } }))
  manifest.api.credentials.push({ in: 'query', name: 'sudo' })
  const policy = await policyOf({ ...manifest, format: 'toolseal.manifest/1' })
  expect(policy.decideRequest({ method: 'POST', url: '/things?sudo=ada' }, admin).code).toBe('impersonation')
})

describe('where the owner allows it', () => {
  test('it is an argument, which rules read', async () => {
    const options = rule({ impersonate: ['sudo', 'Impersonate-User'], approve_when: { required: ['sudo'] } })
    const { call, request } = await oneTool({}, options, SCHEMES)
    expect(request('POST /things?sudo=ada')).toMatchObject({ outcome: 'needs-approval', arguments: { sudo: 'ada' } })
    expect(request('POST /things', { headers: { sudo: 'ada' } }).code).toBe('impersonation')
    expect(request('POST /things').outcome).toBe('allow')
    expect(call('op', { 'Impersonate-User': 'ada' }).request.headers).toEqual({ 'impersonate-user': 'ada' })
    expect(request('POST /things', { headers: { 'x-su': '1' } }).code).toBe('impersonation')
  })

  test('as the header, the query and the body stay denied', async () => {
    const { call, request } = await oneTool({ requestBody: bodyOf({}) }, rule({ impersonate: ['Sudo'] }), SCHEMES)
    expect(call('op', { Sudo: 'ada', body: {} }).request.headers).toMatchObject({ sudo: 'ada' })
    expect(call('op', { body: { sudo: 'ada' } }).code).toBe('impersonation')
    expect(request('POST /things?sudo=ada', { headers: JSON_TYPE, body: '{}' }).code).toBe('impersonation')
  })

  test('a diff calls that loosened', async () => {
    const description = describeApi({ '/things': { post: { operationId: 'op' } } }, SCHEMES)
    const [before, after] = await Promise.all([{}, rule({ impersonate: ['Sudo'] })].map((o) => compile(description, o)))
    expect(diffManifests(before.manifest, after.manifest).loosened).toContainEqual(
      expect.objectContaining({ code: 'impersonation-allowed', at: 'Sudo' }),
    )
  })
})

test.each([
  ['get', query('actingUser'), 'Filter the log by user', 'allowed'],
  ['get', query('on_behalf_of'), 'Only return charges made for this account', 'allowed'],
  ['get', header('X-Mode'), 'Treat this request as a dry run', 'allowed'],
  ['get', header('X-Mode'), 'Acts as a cache buster', 'allowed'],
  ['get', header('X-Mode'), 'Make the request as another user', 'impersonation'],
  ['get', header('X-Mode'), 'The member to act as.', 'impersonation'],
  ['get', query('impersonated_user'), undefined, 'impersonation'],
  ['get', query('login_as'), undefined, 'impersonation'],
  ['get', query('on_behalf_of'), 'Only administrators may set it', 'impersonation'],
  ['get', query('sudo'), 'Only return what this user sees', 'impersonation'],
  ['post', query('on_behalf_of'), 'Only return charges made for this account', 'impersonation'],
])('on a %s, %j described as %j is %s', async (method, parameter, description, code) => {
  const { request } = await fromPaths({ '/things': { [method]: { parameters: [{ ...parameter, description }] } } })
  const [search, headers] = parameter.in === 'query' ? [`?${parameter.name}=a`] : ['', { [parameter.name]: 'a' }]
  expect(request(`${method} /things${search}`, { headers }).code).toBe(code)
})
