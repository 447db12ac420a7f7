// The facts about a tool in words, as `inspect` and the playground both show them.

import { READING_METHODS } from '../base/http.js'
import { isObject } from '../base/json.js'
import type { Annotations, ArgumentPlace, Manifest, Reason, Tool } from '../manifest/types.js'
import { typesOf } from '../schema/keywords.js'
import { createExporter } from './exporter.js'
import { argumentMap } from './formats.js'

export function effectOf({ readOnly, destructive }: Annotations): string {
  return readOnly ? 'reads' : destructive ? 'destroys' : 'writes'
}

export function approvalOf({ annotations, policy }: Tool): string {
  return annotations.requiresApproval ? 'always' : policy.approveWhen ? 'by rule' : 'no'
}

export function policyRows(tool: Tool, hasRoles = false): string[][] {
  const { annotations, policy } = tool
  const list = (label: string, entries: string[] | undefined, effect: string): string[][] =>
    entries ? [[label, `${entries.join(', ')}: ${effect}`]] : []
  return [
    [
      'default',
      policy.default === 'allow'
        ? 'allow: any authenticated caller'
        : `deny: only a caller with a grant${hasRoles ? ' or a role' : ''}`,
    ],
    ['approval', approvalOf(tool)],
    ['effect', `${effectOf(annotations)}, ${annotations.idempotent ? 'idempotent' : 'not idempotent'}`],
    ['sensitivity', policy.sensitivity],
    ...list('secrets', policy.secrets, 'masked; a host that cannot mask needs a grant'),
    ...list('mask', policy.mask, 'masked; a host that cannot mask denies the tool'),
    ...list('reveal', policy.reveal, 'not masked'),
    ...list('unmasked', policy.unmasked, 'secret, and shown to whoever may call the tool'),
    ...list('impersonate', policy.impersonate, 'a caller may act as someone else'),
  ]
}

export function reasonRow({ source, detail, set }: Reason): string[] {
  const settings = Object.entries(set ?? {}).map(([key, value]) => `${key}: ${value}`)
  return [source, detail, settings.length > 0 ? `sets ${settings.join(', ')}` : methodEffect(detail)]
}

function methodEffect(method: string): string {
  if (READING_METHODS.has(method)) return 'counts as a read'
  return method === 'DELETE'
    ? 'counts as destructive, so it needs a grant, and each call waits for a person to approve it'
    : 'counts as a write, so it needs a grant'
}

export function argumentRows(manifest: Manifest, tool: Tool): string[][] {
  const { properties, required = [] } = createExporter(manifest, { format: 'mcp' }).exportTool(tool).inputSchema
  return Object.entries(tool.http.arguments).map(([name, place]) => {
    const schema = properties[name]
    const type = (isObject(schema) && typesOf(schema)?.join(' or ')) || '-'
    return [name, type, required.includes(name) ? 'required' : 'optional', placeText(place, tool)]
  })
}

function placeText(place: ArgumentPlace, { http }: Tool): string {
  if (place.in === 'body')
    return `${place.name === undefined ? 'body' : `body field ${place.name}`} (${http.body?.mediaType})`
  const { style, explode, mediaType } = place
  const how = [style, explode !== undefined && `explode: ${explode}`, mediaType].filter(Boolean).join(', ')
  return `${place.in} ${place.name}${how && ` (${how})`}`
}

/** `override` says what replaces the description's server. */
export function requestRows({ api }: Manifest, tool: Tool, override?: string): string[][] {
  const { baseUrl, credentials, omitted } = argumentMap(api, tool)
  const row = (label: string, places: { in: string; name: string }[] | undefined): string[][] =>
    places ? [[label, places.map((place) => `${place.in} ${place.name}`).join(', ')]] : []
  return [
    ['base URL', override || baseUrlText(baseUrl)],
    ...row('credentials', credentials),
    ...row('left out', omitted),
  ]
}

export function baseUrlText(url: string | null): string {
  if (url === null) return 'none in the description, so base_url must give it'
  return /^https?:\/\//i.test(url) ? url : `"${url || '/'}" is relative, so base_url must give the host`
}
