import { expect, test } from 'vitest'
import { tokenFor } from '../gateway/support.js'
import { toolseal } from '../support/cli.js'
import { decide, signedIn, withKey } from './support.js'

/** `open` gives a gateway, `find` for its store's only record of held calls, and `remove` to delete that record. */
export function testDamage(store, open, damages) {
  test.for(Object.keys(damages))(`in ${store}, a record that %s stops only its caller, and is told`, async (name) => {
    const { gateway, find, remove } = await open()
    const { page, events } = gateway
    const [approved, waiting] = [await gateway.remove('1'), await gateway.remove('2')]
    await decide(page, approved)
    const record = find()
    const other = { token: await tokenFor('other', ['*']) }
    const held = await gateway.remove('3', other)
    damages[name](record)

    expect(await withKey(page, 'GET /')).toMatchObject({ calls: [{ id: held.approval.id }], damaged: 1 })
    expect(events).toEqual([{ code: 'gateway-error', message: expect.stringContaining(`${record.place} is damaged`) }])
    const listed = await toolseal(gateway.folder, 'approvals', '--url', page, '--key', 'approver.key')
    expect(listed.stdout + listed.stderr).toMatch(new RegExp(`${held.approval.id}.*1 damaged record`, 's'))
    const { text } = await (await signedIn(page)).open('/')
    expect(text).toMatch(new RegExp(`1 damaged record.*${held.approval.id}`, 's'))
    await decide(page, held)
    expect((await gateway.remove('3', other)).status).toBe(200)

    const repeat = async (id) => (await gateway.remove(id)).code
    expect((await decide(page, waiting)).status).toBe(503)
    expect([await repeat('1'), await repeat('2')]).toEqual(['gateway-error', 'gateway-error'])
    remove(record)
    expect([await repeat('1'), await repeat('2')]).toEqual(['approval-required', 'approval-required'])
    expect((await withKey(page, 'GET /')).damaged).toBe(0)
  })
}
