import { expect } from 'vitest'
import { FORM_TYPE, JSON_TYPE } from './support.js'

/** The code for a request, which must not depend on whether it is rebuilt. */
export function codeOfRequest({ request }, line, rest = {}) {
  const [rebuilt, passedOn] = [true, false].map((rebuild) => request(line, { ...rest, rebuild }).code)
  expect(passedOn, `${line.slice(0, 80)} passed on`).toBe(rebuilt)
  return rebuilt
}

export const codeOfForm = (api, body, line = 'POST /things') => codeOfRequest(api, line, { headers: FORM_TYPE, body })

/** The code for a JSON body of the tool `op`, which must be the same for a request and for a call. */
export function codeOfJson(api, value) {
  const body = typeof value === 'string' ? value : JSON.stringify(value)
  const code = codeOfRequest(api, 'POST /things', { headers: JSON_TYPE, body })
  expect(api.call('op', { body: JSON.parse(body) }).code, `${body.slice(0, 80)} as a call`).toBe(code)
  return code
}

export function multipart(pairs) {
  const parts = pairs.map(([name, text]) => `--b\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${text}\r\n`)
  return { headers: { 'content-type': 'multipart/form-data; boundary=b' }, body: `${parts.join('')}--b--\r\n` }
}

/** A condition on the argument or field at a dotted path. */
export const at = (path, schema) =>
  path.split('.').reduceRight((inner, name) => ({ properties: { [name]: inner } }), schema)

/** The same, which holds only if the value is there. */
export const given = (path, schema = {}) =>
  path.split('.').reduceRight((inner, name) => ({ required: [name], properties: { [name]: inner } }), schema)
