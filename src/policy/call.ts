import { Denial, deny } from '../base/denial.js'
import { isObject, type JsonObject } from '../base/json.js'
import { isFormType, isJsonType } from '../base/media-type.js'
import { checkLimit, LIMITS } from '../base/request-limits.js'
import type { BodyFormat, InputSchema } from '../manifest/types.js'
import type { MountedRoute } from '../router/routes.js'
import { checkArguments } from '../validate/arguments.js'
import type { Validator } from '../validate/validator.js'
import { settle } from '../wire/field.js'
import type { Layout, Parameter } from '../wire/layout.js'
import type { Message } from '../wire/message.js'
import { isLarge } from '../wire/numbers.js'
import { readPathValues } from '../wire/path.js'
import { type Payload, readParameters, readPayload } from '../wire/read-request.js'
import { isContainer, isLongInteger } from '../wire/text.js'
import { checkBinding, withJsonParsed } from './binding.js'
import { plainCopy } from './plain-copy.js'
import { denyPosingFields } from './twins.js'

/** Valid arguments for one tool, however they came. */
export interface Call {
  layout: Layout
  /** Only what the wire can carry. */
  args: JsonObject
  /** The arguments to a backend that parses JSON text under an object's own name, if there is any. */
  parsedArgs?: JsonObject
  format?: BodyFormat
  isBodyUnchecked: boolean
  /** The unchecked body may be JSON or a form, whose fields a backend could take for parameters. */
  hasUnseenFields: boolean
  isPathAmbiguous: boolean
}

export function toCall(
  layout: Layout,
  given: unknown,
  format: BodyFormat | undefined,
  validator: Validator,
  schema = layout.tool.inputSchema,
): Call {
  const copy = plainCopy(given)
  if (!isObject(copy)) return deny('invalid-arguments', 'The arguments must be an object.')
  const isPlain = Object.values(copy).every(
    (value) => typeof value !== 'object' && !isLongInteger(value) && !isLarge(value),
  )
  const check = (args: JsonObject): void =>
    checkArguments(validator, schema, isPlain ? args : withNumbers(layout, args, format))
  check(copy)
  const args = isPlain ? copy : asSent(layout, copy, format, check)
  const call: Call = { layout, args, format, isBodyUnchecked: false, hasUnseenFields: false, isPathAmbiguous: false }
  if (format) denyPosingFields(call, format)
  if (isPlain) return call
  checkBinding(layout, args, format)
  call.parsedArgs = withJsonParsed(layout, args, format)
  if (call.parsedArgs) {
    check(call.parsedArgs)
    checkBinding(layout, call.parsedArgs, format)
  }
  return call
}

/** Drops what would leave no trace on the wire, and checks what is left. */
function asSent(
  layout: Layout,
  given: JsonObject,
  format: BodyFormat | undefined,
  check: (args: JsonObject) => void,
): JsonObject {
  let hasChanged = false
  const args = layout.mapText(given, format, (value, field) => {
    const settled = settle(value, field)
    hasChanged ||= settled !== value
    return settled
  })
  try {
    if (hasChanged) check(args)
  } catch (error) {
    if (error instanceof Denial)
      error.reasons.push('A null, an empty array and an empty object are not sent, so they count as left out.')
    throw error
  }
  return args
}

/** Reads a request as a call of the tool at this route. */
export function readAsCall(
  layout: Layout,
  route: MountedRoute,
  message: Message,
  payload: Payload,
  validator: Validator,
): Call {
  if (message.headers.length > LIMITS.ownFields) checkHeaderCount(layout, message)
  const path = readPathValues(route, message.target.path)
  if (!path)
    return deny(
      'ambiguous-value',
      `A backend could take this path for ${layout.tool.name}, whose rules cannot be checked on it.`,
    )
  const args = readParameters(layout, message, path)
  const format = readPayload(layout, message, payload, args)
  const isBodyUnchecked = Boolean(payload.uncheckedBody) && !format
  const call = toCall(layout, args, format, validator, isBodyUnchecked ? withoutBody(layout) : undefined)
  call.isBodyUnchecked = isBodyUnchecked
  call.hasUnseenFields = isBodyUnchecked && mayHoldFields(layout, message)
  // A servlet container cuts `a.key;.txt` at the semicolon.
  const isCut = ({ name, style }: Parameter) => style !== 'matrix' && path.raw(name)?.includes(';')
  call.isPathAmbiguous = path.isAmbiguous || (message.target.path.includes(';') && layout.placed('path').some(isCut))
  return call
}

/** Node drops the lines after the first thousand in silence, which matters where an argument depends on one. */
function checkHeaderCount(layout: Layout, message: Message): void {
  const hasHeaderArguments = layout.placed('header').length + layout.placed('cookie').length > 0
  if (hasHeaderArguments || layout.omitted || message.header('content-type') !== undefined)
    checkLimit('ownFields', message.headers.length, 'header lines')
}

function mayHoldFields({ tool: { http } }: Layout, message: Message): boolean {
  if (!http.body || message.header('content-length') === '0') return false
  const mediaType = message.header('content-type') ?? http.body.mediaType
  return isFormType(mediaType) || isJsonType(mediaType)
}

function withoutBody({ tool: { inputSchema }, parameters }: Layout): InputSchema {
  return { ...inputSchema, required: inputSchema.required?.filter((argument) => parameters.has(argument)) }
}

/** An integer too long for a number is given as digits. The schema checks the nearest number, and the digits are sent. */
function withNumbers(layout: Layout, args: JsonObject, format?: BodyFormat): JsonObject {
  return layout.mapText(args, format, (value, { shape }) => {
    const toNumber = (item: unknown, { isNumeric, types } = shape): unknown =>
      isLongInteger(item) && isNumeric && !types.has('string') ? Number(item) : item
    if (!isContainer(value)) return isLongInteger(value) ? toNumber(value) : value
    return Array.isArray(value) && value.some(isLongInteger) ? value.map((item) => toNumber(item, shape.item())) : value
  })
}
