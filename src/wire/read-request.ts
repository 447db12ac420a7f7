import { deny, quote } from '../base/denial.js'
import { isObject, type JsonObject, setOwn } from '../base/json.js'
import { isFormType, isJsonType } from '../base/media-type.js'
import { didYouMean } from '../base/suggest.js'
import type { Body } from '../manifest/types.js'
import { checkBodySize, matchFormat, readBody } from './body.js'
import { toText } from './encoding.js'
import { spreads } from './field.js'
import type { FieldSet } from './field-set.js'
import { denyImpersonation } from './impersonation.js'
import type { Layout, Parameter, WireCall } from './layout.js'
import { decodeLeniently, type Pair, parseForm } from './pairs.js'
import type { PathValues } from './path.js'
import type { RequestHead } from './request-head.js'
import { readStyled } from './styles.js'
import type { IncomingRequest } from './types.js'

const LONGEST_NOTHING = 16

export type Payload = Pick<IncomingRequest, 'body' | 'uncheckedBody' | 'rebuild'>

/** The arguments in a request's path, query, headers and cookies. They are typed, and not yet validated. */
export function readParameters(layout: Layout, head: RequestHead, path: PathValues | undefined): JsonObject {
  denyImpersonation(layout, head)
  const args: JsonObject = {}
  for (const parameter of layout.placed('path')) addStyled(args, parameter, path?.raw(parameter.name))
  if (head.pairs.length > 0) addQuery(args, layout, head)
  return readHeaders(layout, head, args)
}

/** The arguments in a request's headers and cookies. */
export function readHeaders(layout: Layout, head: RequestHead, args: JsonObject = {}): JsonObject {
  for (const parameter of layout.placed('header')) addStyled(args, parameter, headerOf(parameter, head))
  if (layout.placed('cookie').length > 0) addPairs(args, layout.cookies, ownCookies(layout, head))
  return args
}

function addStyled(args: JsonObject, parameter: Parameter, raw: string | undefined): void {
  if (raw !== undefined) setOwn(args, parameter.argument, readStyled(raw, parameter))
}

function addPairs(args: JsonObject, parameters: FieldSet, pairs: Pair[]): void {
  for (const [name, value] of parameters.read(pairs))
    setOwn(args, (parameters.field(name) as Parameter).argument, value)
}

function headerOf({ name, shape }: Parameter, head: RequestHead): string | undefined {
  const wanted = name.toLowerCase()
  // CGI, WSGI and Rack give `X_Shop` and `X-Shop` one name, and PHP `X.Shop` too.
  const isLookalike = (other: string): boolean =>
    other !== wanted && other.replace(/[_.]/g, '-') === wanted.replace(/[_.]/g, '-')
  const lookalike = head.headers.find(([other]) => isLookalike(other))?.[0]
  if (lookalike)
    deny('ambiguous-value', `The header ${quote(lookalike)} could pass for ${quote(name)}. Use that spelling.`)
  const lines = head.linesOf(wanted)
  if (lines.length > 1 && !shape.types.has('array'))
    deny('repeated-parameter', `The header ${quote(name)} must be given once.`)
  return lines.length > 0 ? lines.join(',') : undefined
}

function addQuery(args: JsonObject, layout: Layout, { pairs, query }: RequestHead): void {
  layout.query.checkSemicolons(pairs)
  const credentials = layout.credentials('query')
  const own = withoutLiteral(pairs, layout.tool.http.query).filter(([key]) => !credentials.includes(key))
  const whole = layout.placed('querystring')[0]
  if (!whole) addPairs(args, layout.query, own)
  else if (own.length === 0) return
  else if (isFormType(whole.mediaType)) setOwn(args, whole.argument, Object.fromEntries(layout.query.read(own)))
  else if (own.length > 1) deny('ambiguous-value', 'The query is one value here. Write each "&" in it as %26.')
  else addStyled(args, whole, query.split('&').filter(Boolean)[pairs.indexOf(own[0] as Pair)])
}

/** Takes out, once each, the pairs that are part of the operation's own path. */
function withoutLiteral(pairs: Pair[], literal = ''): Pair[] {
  let rest = pairs
  for (const [key, raw] of parseForm(literal)) {
    const own = rest.find((pair) => pair[0] === key && decodeLeniently(pair[1]) === decodeLeniently(raw))
    rest = rest.filter((pair) => pair !== own)
  }
  return rest
}

/** Browsers and proxies add cookies of their own, which are passed over, and never sent on. */
export function ownCookies(layout: Layout, head: RequestHead): Pair[] {
  const declared = layout.placed('cookie')
  const credentials = layout.credentials('cookie')
  const isOwn = ([key]: Pair): boolean => {
    if (credentials.includes(key)) return false
    const isOmitted = layout.tool.http.omitted?.some(({ name }) => name === key)
    return (
      !isOmitted && (layout.cookies.knows(key) || declared.some((cookie) => spreads(cookie) && cookie.shape.isOpen))
    )
  }
  return head.cookies.filter(isOwn)
}

/** Adds the body to the arguments, and gives the call in the format that it came in. Nothing, if there is no body. */
export function readPayload(
  layout: Layout,
  head: RequestHead,
  payload: Payload,
  args: JsonObject,
): WireCall | undefined {
  const declared = layout.tool.http.body
  const contentType = head.header('content-type')
  const body = payload.body ?? ''
  if (body !== '') checkBodySize(body)
  if (body.length === 0 && payload.uncheckedBody) return checkUnseenBody(layout, head)
  if (payload.body == null ? announcesBody(head) : body.length === 0 && announcesLength(head))
    deny('invalid-body', 'The headers announce a body, but none was given to check.')
  if (body.length === 0 && !declared?.required) return undefined
  if (!declared && isJsonType(contentType ?? '') && holdsNothing(body)) return undefined
  if (!declared) return deny('invalid-body', 'This operation takes no body. Leave it out.')
  if (body.length === 0 && (declared.encoding === 'json' || !contentType))
    deny('invalid-arguments', 'The body is required.')
  const { declared: matched, format } = matchFormat(declared, contentType ?? impliedType(declared, payload))
  const isEncodingDeclared =
    (format.encoding === 'binary' || format.encoding === 'text') &&
    layout.placed('header').some(({ name }) => /^content-encoding$/i.test(name))
  if (!isEncodingDeclared && !/^identity$/i.test(head.header('content-encoding') ?? 'identity')) {
    deny('unsupported-media-type', 'A compressed body cannot be checked. Send it without a Content-Encoding.')
  }
  const taking = layout.takingBody(matched)
  const value = readBody(taking, body, format, contentType ?? '')
  if (taking.bodyArgument) setOwn(args, taking.bodyArgument, value)
  else addFields(taking, value, args)
  return { layout: taking, args, format }
}

/** Where any type is declared and only JSON is read, none need be named. Rack would read an original as a form. */
export function impliedType({ alternatives }: Body, { body = '', rebuild }: Payload): string | undefined {
  const takesAny = alternatives?.some(({ mediaType, encoding }) => mediaType === '*/*' && encoding === 'json')
  return takesAny && !(rebuild === false && /[=&]/.test(toText(body))) ? 'application/json' : undefined
}

/** Many clients write every request's body as JSON, even where they have nothing to say. */
function holdsNothing(body: string | Uint8Array): boolean {
  return body.length <= LONGEST_NOTHING && /^[ \t\r\n]*(?:\{[ \t\r\n]*\}|null)[ \t\r\n]*$/.test(toText(body))
}

function announcesBody(head: RequestHead): boolean {
  return announcesLength(head) || head.header('transfer-encoding') !== undefined
}

function announcesLength(head: RequestHead): boolean {
  return (head.header('content-length') || '0') !== '0'
}

/** Of a body that the host cannot show, the headers are still known. */
function checkUnseenBody({ tool }: Layout, head: RequestHead): undefined {
  const contentType = head.header('content-type')
  if (head.header('content-length') === '0') return
  if (tool.http.body && contentType) matchFormat(tool.http.body, contentType)
  if (tool.http.body) return
  const hasBody = announcesBody(head) || isFormType(contentType)
  if (hasBody) deny('invalid-body', 'This operation takes no body. Leave it out, and its Content-Type too.')
}

function addFields({ fieldArguments }: Layout, body: unknown, args: JsonObject): void {
  if (!isObject(body)) deny('invalid-arguments', 'The body must be an object.')
  for (const [name, value] of Object.entries(body)) {
    const argument = fieldArguments.get(name)
    if (!argument)
      deny('invalid-arguments', `${quote(name)} is not a field of the body.${didYouMean(name, fieldArguments.keys())}`)
    setOwn(args, argument, value)
  }
}
