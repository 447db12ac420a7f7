import { getOwn, isObject, type JsonObject, setOwn } from '../base/json.js'
import { groupBy } from '../base/maps.js'
import { isFormType } from '../base/media-type.js'
import { omittedAsTool } from '../manifest/omitted.js'
import type { Api, BodyFormat, Credential, JsonSchema, ParameterPlace, Tool } from '../manifest/types.js'
import { selectorsOf } from '../router/selectors.js'
import type { Validator } from '../validate/validator.js'
import { type Field, toField } from './field.js'
import { FieldSet } from './field-set.js'
import { Shape } from './shape.js'

export interface Parameter extends Field {
  argument: string
  in: ParameterPlace['in']
}

/** Changes a value that travels as text. `path` is its place in the arguments. Nothing, in return, leaves it out. */
export type TextChange = (value: unknown, field: Field, path: string[]) => unknown

/** Where one tool's arguments stand on the wire. It is worked out on the tool's first use. */
export class Layout {
  readonly tool: Tool
  /** By argument name. */
  readonly parameters = new Map<string, Parameter>()
  readonly query: FieldSet
  readonly cookies: FieldSet
  /** The argument that is the whole body. */
  readonly bodyArgument?: string
  /** In a flattened body, the argument for each field. */
  readonly fieldArguments = new Map<string, string>()
  /** The parameters that the description gives for acting as someone else. */
  readonly impersonation: Credential[]
  /** Where its optional headers and cookies stand, which are checked although they are not arguments. */
  readonly omitted?: Layout
  readonly #validator: Validator
  readonly #byPlace: Record<Parameter['in'], Parameter[]> = {
    path: [],
    query: [],
    header: [],
    cookie: [],
    querystring: [],
  }
  readonly #credentials: Map<Credential['in'], Credential[]>
  readonly #forms = new Map<string, FieldSet>()
  #bodyShape?: Shape

  constructor(tool: Tool, api: Api, validator: Validator, omitted = tool.http.omitted ?? []) {
    this.tool = tool
    this.impersonation = [...(api.impersonation ?? []), ...(tool.http.impersonation ?? [])]
    if (omitted.length > 0) this.omitted = new Layout(omittedAsTool(tool, omitted), api, validator, [])
    this.#validator = validator
    this.#credentials = groupBy(
      [...(api.credentials ?? []), ...(tool.http.credentials ?? [])],
      (credential) => credential.in,
    )
    for (const [argument, place] of Object.entries(tool.http.arguments)) {
      if (place.in !== 'body') {
        const field = toField(place.in, place.name, new Shape(validator, [this.#schemaOf(argument)]), place)
        // Node 20 would give each spread a hidden class of its own, and every request would pay for that.
        this.parameters.set(argument, Object.assign(field, { argument, in: place.in }))
      } else if (place.name === undefined) this.bodyArgument = argument
      else this.fieldArguments.set(place.name, argument)
    }
    for (const parameter of this.parameters.values()) this.#byPlace[parameter.in].push(parameter)
    const whole = this.placed('querystring')[0]
    this.query =
      whole && isFormType(whole.mediaType ?? '')
        ? this.#fieldsOf('form', whole.shape, this.#reserved())
        : new FieldSet(this.placed('query'), this.#reserved())
    const others = (tool.http.omitted ?? []).filter((parameter) => parameter.in === 'cookie').map(({ name }) => name)
    this.cookies = new FieldSet(this.placed('cookie'), [...this.credentials('cookie'), ...others])
  }

  placed(place: Parameter['in']): Parameter[] {
    return this.#byPlace[place]
  }

  credentials(place: Credential['in']): string[] {
    return this.#credentials.get(place)?.map(({ name }) => name) ?? []
  }

  get bodyShape(): Shape {
    if (this.#bodyShape) return this.#bodyShape
    const properties = Object.fromEntries(
      [...this.fieldArguments].map(([name, argument]) => [name, this.#schemaOf(argument)]),
    )
    this.#bodyShape = new Shape(this.#validator, [
      this.bodyArgument ? this.#schemaOf(this.bodyArgument) : { properties },
    ])
    return this.#bodyShape
  }

  /** The body's fields. Many backends merge them with the query, so an undeclared one may not bear a name from there. */
  form(encoding: 'form' | 'multipart'): FieldSet {
    const known = this.#forms.get(encoding)
    if (known) return known
    const parameters = [...this.placed('query'), ...this.placed('path')].map(({ name }) => name)
    const form = this.#fieldsOf(
      encoding,
      this.bodyShape,
      [...this.#reserved(), ...parameters],
      this.tool.http.body?.fields,
    )
    this.#forms.set(encoding, form)
    return form
  }

  /** The body that these arguments make, if any. */
  bodyOf(args: JsonObject): unknown {
    if (this.bodyArgument) return getOwn(args, this.bodyArgument)
    const fields = Object.entries(args).flatMap(([argument, value]) => {
      const place = getOwn(this.tool.http.arguments, argument)
      return place?.in === 'body' ? [[place.name, value]] : []
    })
    return fields.length > 0 || this.tool.http.body?.required ? Object.fromEntries(fields) : undefined
  }

  /** Copies valid arguments, with a change to each value that the wire carries as text and not as JSON. */
  mapText(args: JsonObject, format: BodyFormat | undefined, change: TextChange): JsonObject {
    const form =
      format?.encoding === 'form' || format?.encoding === 'multipart' ? this.form(format.encoding) : undefined
    const apply: TextChange = (value, field, path) => (field.isJson ? value : change(value, field, path))
    const applyToFields = (value: unknown, fields: FieldSet, argument: string): unknown =>
      isObject(value) ? mapMembers(value, (member, name) => apply(member, fields.field(name), [argument, name])) : value
    return mapMembers(args, (value, argument) => {
      const parameter = this.parameters.get(argument)
      if (parameter?.in === 'querystring' && isFormType(parameter.mediaType ?? ''))
        return applyToFields(value, this.query, argument)
      if (parameter) return apply(value, parameter, [argument])
      const place = getOwn(this.tool.http.arguments, argument)
      if (!form || !place) return value
      return place.name === undefined
        ? applyToFields(value, form, argument)
        : apply(value, form.field(place.name), [argument])
    })
  }

  #schemaOf(argument: string): JsonSchema {
    return getOwn(this.tool.inputSchema.properties, argument) ?? true
  }

  #reserved(): string[] {
    const selectors = selectorsOf(this.tool.http).filter((selector) => selector.in === 'query')
    return [...this.credentials('query'), ...this.credentials('body'), ...selectors.map(({ name }) => name)]
  }

  #fieldsOf(place: 'form' | 'multipart', shape: Shape, reserved: string[], written = {}): FieldSet {
    const field = (name: string): Field => toField(place, name, shape.member(name), getOwn(written, name))
    const isQuery = shape !== this.#bodyShape
    return new FieldSet(shape.names.map(field), reserved, isQuery && !shape.isOpen ? undefined : field)
  }
}

export function mapMembers(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  const changed: JsonObject = {}
  for (const key of Object.keys(object)) {
    const value = change(object[key], key)
    if (value !== undefined) setOwn(changed, key, value)
  }
  return changed
}
