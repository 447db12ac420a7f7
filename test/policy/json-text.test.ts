import { expect, test } from 'vitest'
import { bodyOf, FORM_TYPE, object, oneTool, query, rule } from './support.js'
import { at, codeOfForm, codeOfRequest } from './ways.js'

const meta = object({ quota: { type: 'integer', maximum: 10 } })

test.each([
  ['meta={"quota":9}', 'allowed'],
  ['quota=9', 'allowed'],
  ['meta={"quota":99}', 'invalid-arguments'],
  ['meta=+%7B"quota":99}&quota=1', 'invalid-arguments'],
  ['meta={quota:99}', 'invalid-arguments'],
  ['meta={"Quota":99}', 'ambiguous-value'],
  ['meta={}&meta={"quota":99}', 'ambiguous-value'],
])("JSON under an exploded object's name is judged as that object: %s is %s", async (text, code) => {
  const inForm = await oneTool({ requestBody: bodyOf(object({ meta }), FORM_TYPE['content-type']) })
  expect(codeOfForm(inForm, text)).toBe(code)
  const inQuery = await oneTool({ parameters: [query('meta', meta)] })
  expect(codeOfRequest(inQuery, `POST /things?${text.replace(/[{}"]/g, encodeURIComponent)}`)).toBe(code)
})

test('a rule judges it too, in a request and in a call', async () => {
  const api = await oneTool(
    { parameters: [query('filter', object({ deleted: { type: 'boolean' }, name: { type: 'string' } }))] },
    rule({ require: at('filter.deleted', false) }),
  )
  for (const [json, code] of [
    ['{"deleted":true}', 'rule-violated'],
    ['{"name":"a"}', 'allowed'],
  ]) {
    expect(codeOfRequest(api, `POST /things?filter=${encodeURIComponent(json)}`)).toBe(code)
    expect(api.call('op', { filter: { filter: json } }).code).toBe(code)
  }
})

test('JSON is not taken apart as the pairs of another style', async () => {
  const api = await oneTool({ parameters: [{ name: 'meta', in: 'header', required: true, schema: meta }] })
  const codes = ['{"quota":99,"a":1}', 'quota,9'].map((meta) =>
    codeOfRequest(api, 'POST /things', { headers: { meta } }),
  )
  expect(codes).toEqual(['ambiguous-value', 'allowed'])
})
