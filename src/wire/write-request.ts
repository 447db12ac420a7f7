import { deny, quote } from '../base/denial.js'
import { isObject, setOwn } from '../base/json.js'
import { isFormType } from '../base/media-type.js'
import { checkLimit, LIMITS } from '../base/request-limits.js'
import { checkBodySize, writeBody, writeForm } from './body.js'
import { checkBrackets } from './deep-object.js'
import type { KeptValues } from './kept.js'
import type { Layout, Parameter, WireCall } from './layout.js'
import { formatCookies, formatForm, type Pair, parseForm } from './pairs.js'
import { fillPath, writePathValues } from './path.js'
import { writeStyled } from './styles.js'
import type { OutgoingRequest } from './types.js'

/** These say where a request goes and where it ends. They are the HTTP client's to set, whatever a description declares. */
const TRANSPORT_HEADER = /^(host|content-length|transfer-encoding|connection|upgrade|keep-alive|te|trailer|expect)$/

export function writeRequest(
  { layout, args, format }: WireCall,
  server: string,
  kept?: Partial<KeptValues>,
): OutgoingRequest {
  const { method, path, accept, query: literalQuery } = layout.tool.http
  const headers: Record<string, string> = accept ? { accept } : {}
  const query = [literalQuery]
  const cookies: Pair[] = []
  const asKept = (pairs: string): string => kept?.bareKeys?.find((key) => `${key}=` === pairs) ?? pairs
  for (const [argument, value] of Object.entries(args)) {
    const parameter = layout.parameters.get(argument)
    if (parameter?.in === 'query') query.push(asKept(formatForm(layout.query.write(parameter, value))))
    else if (parameter?.in === 'querystring') query.push(writeWholeQuery(layout, parameter, value))
    else if (parameter?.in === 'cookie') cookies.push(...layout.cookies.write(parameter, value))
    else if (parameter?.in === 'header' && !TRANSPORT_HEADER.test(parameter.name.toLowerCase())) {
      setOwn(headers, parameter.name.toLowerCase(), writeStyled(value, parameter))
    }
  }
  for (const [name, value] of kept?.headers ?? []) if (!TRANSPORT_HEADER.test(name)) setOwn(headers, name, value)
  cookies.push(...(kept?.cookies ?? []))
  if (cookies.length > 0) headers.cookie = formatCookies(cookies)
  const search = query.filter(Boolean).join('&')
  if (search.length > LIMITS.ownFields) checkLimit('ownFields', search.split('&').length, 'fields')
  if (search.includes('%5B')) checkBrackets(parseForm(search))
  const url = `${server}${fillPath(path, writePathValues(layout, args))}${search && `?${search}`}`
  const value = format && layout.bodyOf(args)
  if (!format || value === undefined) return { method, url, headers }
  const { contentType, body } = writeBody(layout, value, format, kept?.files)
  checkBodySize(body)
  headers['content-type'] = contentType
  return { method, url, headers, body }
}

function writeWholeQuery(layout: Layout, parameter: Parameter, value: unknown): string {
  if (!isFormType(parameter.mediaType)) return writeStyled(value, parameter)
  if (isObject(value)) return writeForm(value, layout.query)
  return deny('invalid-arguments', `${quote(parameter.argument)} is sent as a form, so it must be an object.`)
}
