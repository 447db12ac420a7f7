import { expect, test } from 'vitest'
import { DESTROYER, READER, single, verdictOf } from './support.js'

const SECRET = 'readOnly idempotent deny sensitive'
const judge = (method, path, operationId, summary, fields = {}, options = {}) =>
  verdictOf(single(method, { operationId, summary, ...fields }, { path }), options)

test.each([
  ['GET', '/#Action=TerminateInstances', 'GET_TerminateInstances', undefined, DESTROYER],
  ['GET', '/#Action=BundleInstance', 'GET_BundleInstance', undefined, 'deny'],
  ['GET', '/#Action=AssumeRole', 'GET_AssumeRole', 'Returns a role session', 'deny'],
  ['GET', '/auth.revoke', 'auth_revoke', undefined, DESTROYER],
  ['GET', '/apps.uninstall', 'apps_uninstall', undefined, DESTROYER],
  ['POST', '/attestations/delete-request', 'orgs/delete-attestations-bulk', undefined, DESTROYER],
  ['POST', '/v1/photos:batchDelete', undefined, undefined, DESTROYER],
  ['POST', '/a', 'op1', 'Permanently deletes the archive', DESTROYER],
  ['POST', '/a', 'listDelete', undefined, DESTROYER],
  ['GET', '/users/{id}/delete', 'getUsersIdDelete', undefined, DESTROYER],
  ['GET', '/a', 'deleteaddress', undefined, DESTROYER],
  ['GET', '/a', 'Delete_UserAccount', undefined, DESTROYER],
  ['GET', '/a', 'createPadUsingGET_1', undefined, 'deny'],
  ['GET', '/a', 'getOrCreateCart', undefined, 'deny'],
  ['GET', '/a', 'Machines_Stop', undefined, 'deny'],
  ['GET', '/a', 'setStatus', undefined, 'deny'],
  ['GET', '/a', 'doLogOut', undefined, 'deny'],
  ['GET', '/a', 'unstarThing', undefined, 'deny'],
  ['GET', '/a', 'op1', 'Refund a charge', 'deny'],
  ['GET', '/charges/{id}/refund', 'refundCharge', undefined, 'deny'],
  ['GET', '/transfer', 'transferFunds', undefined, 'deny'],
  ['GET', '/a', 'transferFunds', 'Transfer funds to another account', 'deny'],
  ['GET', '/a', 'placeOrder', undefined, 'deny'],
  ['GET', '/a', 'markAsRead', undefined, 'deny'],
  ['GET', '/a', 'powerOffMachine', undefined, 'deny'],
  ['GET', '/a', 'logIn', undefined, 'deny'],
  ['GET', '/a', 'op1', 'Turn off the relay', 'deny'],
  ['GET', '/a', 'resubmitClaim', undefined, 'deny'],
  ['GET', '/a', 'findOneAndUpdate', undefined, 'deny'],
  ['POST', '/a', 'stopAndRemoveContainer', undefined, DESTROYER],
  ['POST', '/a', 'watch_delete', undefined, DESTROYER],
  ['GET', '/delete/user/{id}', undefined, undefined, DESTROYER],
  ['GET', '/rest/deleteUser.view', undefined, undefined, DESTROYER],
  ['GET', '/a', 'getRecoveryCodes', undefined, SECRET],
  ['HEAD', '/jobs/{id}/cancel', undefined, undefined, 'deny'],
  ['GET', '/namespaces/{space}/secrets/{name}', 'readNamespacedSecret', undefined, SECRET],
  ['GET', '/#Action=GetPasswordData', 'GET_GetPasswordData', undefined, SECRET],
  ['GET', '/keys', 'op1', 'List API keys for a project', SECRET],
  ['GET', '/pods/{name}/exec', 'connectGetPodExec', undefined, 'deny sensitive'],
  ['GET', '/pods/{name}/attach', 'op1', undefined, 'deny sensitive'],
  ['POST', '/a', 'Machines_RunCommand', undefined, 'deny sensitive'],
])('%s %s named %s (%s) is "%s"', async (method, path, name, summary, expected) => {
  expect(await judge(method, path, name, summary)).toBe(expected)
})

test.each([
  ['/StopPoint/{ids}/Disruption', 'StopPoint_Disruption', undefined],
  ['/StopPoint', 'StopPoint_Nearby', undefined],
  ['/updateLocations', 'UpdateLocations_List', undefined],
  ['/#Action=DescribeImportImageTasks', 'GET_DescribeImportImageTasks', undefined],
  ['/deploy_keys', 'getDeployKeys', undefined],
  ['/a', 'list_deleted_items', 'Deleted items'],
  ['/a', 'getDeleteProtection', undefined],
  ['/a', 'releaseNotes', 'Release notes'],
  ['/a', 'importStatus', undefined],
  ['/a', 'exportOrders', undefined],
  ['/a', 'op1', 'Updates for a device'],
  ['/a', 'Get.Count.things-9add', undefined],
  ['/jobs/{id}/run', 'job', 'Returns the last run'],
  ['/invoices/{id}/pdf', 'getInvoicePdf', 'Create a PDF of the invoice'],
  ['/add-ons', 'addOns', 'Add-ons'],
  ['/a', 'dropOffLocations', undefined],
  ['/a', 'canDelete', undefined],
  ['/delete/status', undefined, undefined],
  ['/block', 'blockByHeight', undefined],
  ['/password/policy', 'getPasswordPolicy', undefined],
  ['/users', 'findUserByApiKey', 'Find a user by API key'],
  ['/settings/proxy', 'getProxy', undefined],
])('GET %s named %s (%s) stays a reader', async (path, name, summary) => {
  expect(await judge('GET', path, name, summary)).toBe(READER)
})

test.each([
  ['/shelf/search', 'searchShelf'],
  ['/a', 'cancelDelete'],
  ['/a', 'undeleteThing'],
  ['/disks/{id}/attach', 'attachDisk'],
])('POST %s named %s stays a plain writer', async (path, name) => {
  expect(await judge('POST', path, name)).toBe('deny')
})

test('an extension or an overriding rule overrules the wording, and a plain rule does not', async () => {
  const set = { 'side-effects': false }
  const purge = (fields, options) => judge('GET', '/a', 'purgeCache', undefined, fields, options)
  expect(await purge({ 'x-tool-side-effects': false })).toBe(READER)
  expect(await purge({ 'x-tool-destructive': false })).toBe('deny')
  expect(await purge({}, { rules: [{ match: {}, set, override: true }] })).toBe(READER)
  expect(await purge({}, { rules: [{ match: {}, set }] })).toBe(DESTROYER)
  expect(await judge('GET', '/secrets', 'a', undefined, { 'x-tool-sensitivity': 'internal' })).toBe(READER)
})

test.each([
  ['/apps/{id}/envs', undefined],
  ['/actuator/env', undefined],
  ['/projects/{id}/variables', 'List project variables'],
  ['/projects/{id}/variables/{key}', undefined],
  ['/a', 'Get the config vars of an app'],
  ['/users/tokens/', undefined],
  ['/users/{id}/impersonation_tokens', undefined],
  ['/runners/registration-token', undefined],
  ['/core/tokens/{id}/view_key/', undefined],
  ['/accounts/{id}/keys', undefined],
  ['/clients/{id}/client-secret/rotated', undefined],
  ['/cards/{id}/number', undefined],
  ['/cards/{id}/cvv', undefined],
  ['/a', 'Retrieve the card number'],
])('GET %s (%s) reads a secret', async (path, summary) => {
  expect(await judge('GET', path, undefined, summary)).toBe(SECRET)
})

test.each([
  ['/user/keys', 'List public SSH keys'],
  ['/repos/{id}/keys', 'List deploy keys'],
  ['/user/gpg_keys', undefined],
  ['/oauth/keys', 'Get the JWKS'],
  ['/tag-keys', undefined],
  ['/changes/page-token', undefined],
  ['/tokens', 'List ERC-20 tokens'],
  ['/users/by-token', undefined],
  ['/rates/{rate_token}', 'Rate token'],
  ['/environments', undefined],
  ['/envs', 'List environments'],
  ['/templates/{id}/variables', undefined],
  ['/cards/{id}', 'Get a card'],
])('GET %s (%s) does not', async (path, summary) => {
  expect(await judge('GET', path, undefined, summary)).toBe(READER)
})

const choice = (...values) => ({ schema: { type: 'string', enum: values } })

test.each([
  ['/servers/{action}', 'path', 'action', choice('status', 'reboot', 'shutdown'), 'deny'],
  ['/servers/{action}', 'path', 'action', { description: 'One of reboot or shutdown' }, 'deny'],
  ['/servers/{power}', 'path', 'power', choice('start', 'stop'), 'deny'],
  ['/servers/{action}', 'path', 'action', choice('powercycle', 'status'), 'deny'],
  ['/servers/{action}', 'path', 'action', choice('power_cycle', 'status'), 'deny'],
  ['/servers/{action}', 'path', 'action', choice('hardReset', 'status'), 'deny'],
  ['/servers/{action}', 'path', 'action', choice('on', 'off'), 'deny'],
  ['/servers/{state}', 'path', 'state', choice('on', 'off', 'reboot'), 'deny'],
  ['/servers/{state}', 'path', 'state', choice('up', 'down'), READER],
  ['/servers/{action}', 'path', 'action', choice('power_usage', 'on_call'), READER],
  ['/servers', 'query', 'cmd', choice('info', 'delete'), DESTROYER],
  ['/servers/{action}', 'path', 'action', choice('status', 'metrics'), READER],
  ['/servers/{state}', 'path', 'state', choice('open', 'closed', 'start'), READER],
  ['/audit-log', 'query', 'action', choice('create', 'delete'), READER],
  ['/servers', 'query', 'action', { ...choice('reboot'), description: 'Filter by the last action' }, READER],
])('GET %s with the %s parameter %s (%j) is "%s"', async (path, place, name, fields, expected) => {
  const description = single('GET', {}, { path })
  description.paths[path].get.parameters = [{ name, in: place, required: place === 'path', ...fields }]
  expect(await verdictOf(description)).toBe(expected)
})
