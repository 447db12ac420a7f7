import type { Api, Http, Tool } from '../manifest/types.js'
import { compareArguments } from './arguments.js'
import { isEqual } from './equal.js'
import { comparePolicy } from './policy.js'
import { describeRoute, routeKey } from './routes.js'
import type { Prover } from './schema/applicators.js'
import type { Note } from './types.js'
import { noteUnknownFields } from './unknown.js'

export interface Provers {
  inputs: Prover
  rules: Prover
}

const TOOL_FIELDS = 'name description tags deprecated inputSchema outputSchema annotations policy http'.split(' ')
const HTTP_FIELDS = 'method path servers multiSegment query selectors arguments body accept credentials omitted'.split(
  ' ',
)

export function compareTools(before: Tool, after: Tool, provers: Provers, note: Note): void {
  comparePolicy(before, after, provers.rules, note)
  compareHttp(before.http, after.http, note)
  compareArguments(before, after, provers.inputs, note)
  if (!provers.inputs.same.schemas(after.outputSchema, before.outputSchema)) {
    note('neutral', { code: 'output-changed', message: 'Its output schema changed.' })
  }
  for (const [at, was, is] of [
    ['tags', before.tags, after.tags],
    ['deprecated', before.deprecated, after.deprecated],
  ] as const) {
    if (!isEqual(was, is))
      note('neutral', { code: 'label-changed', message: 'No decision reads this.', at, before: was, after: is })
  }
  if (!isEqual(before.policy.reasons, after.policy.reasons)) {
    note('neutral', { code: 'reasons-changed', message: 'The recorded reasons for its policy changed.' })
  }
  noteUnknownFields(before, after, TOOL_FIELDS, note)
}

function compareHttp(before: Http, after: Http, note: Note): void {
  if (routeKey({ ...before, servers: undefined }) !== routeKey({ ...after, servers: undefined })) {
    note('loosened', {
      code: 'route-changed',
      message: 'Its route changed.',
      before: describeRoute(before),
      after: describeRoute(after),
    })
  }
  compareDestination(before, after, note)
  const onlyRequired = after.body?.required && isEqual({ ...before.body, required: true }, after.body)
  const bodyWent =
    !after.body && !before.body?.required && !Object.values(after.arguments).some((place) => place.in === 'body')
  if (!isEqual(before.body, after.body) && !onlyRequired && !bodyWent) {
    note('loosened', {
      code: 'mapping-changed',
      message: 'The body is sent differently.',
      before: before.body,
      after: after.body,
    })
  }
  if (before.accept !== after.accept) {
    note('loosened', {
      code: 'mapping-changed',
      message: 'It asks for another kind of response.',
      before: before.accept,
      after: after.accept,
    })
  }
  if (!isEqual(before.omitted, after.omitted)) {
    note('loosened', {
      code: 'mapping-changed',
      message: 'Other headers or cookies pass unchecked.',
      before: before.omitted,
      after: after.omitted,
    })
  }
  noteUnknownFields(before, after, HTTP_FIELDS, note)
}

/** A new credential passes unchecked, and a lost one is no longer kept from arguments and logs: neither is harmless. */
export function compareDestination(before: Api | Http, after: Api | Http, note: Note): void {
  if (!isEqual(before.servers, after.servers)) {
    const message = 'The servers that get requests and credentials changed.'
    note('loosened', { code: 'servers-changed', message, before: before.servers, after: after.servers })
  }
  if (!isEqual(before.credentials ?? [], after.credentials ?? [])) {
    const message = 'The parameters that count as credentials changed.'
    note('loosened', { code: 'credentials-changed', message, before: before.credentials, after: after.credentials })
  }
}
