import { ToolsealError } from '../base/errors.js'
import { isObject } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'
import { argumentMap } from '../export/argument-map.js'
import { createExporter } from '../export/exporter.js'
import { typesOf } from '../export/schema/keywords.js'
import type { Annotations, ArgumentPlace, Manifest, Reason, Tool, Withheld } from '../manifest/types.js'
import { baseUrlText } from './report-text.js'
import { table } from './table.js'

export function toolTable({ tools }: Manifest): string[] {
  const rows = tools.map((tool) => {
    const { name, http, annotations, policy } = tool
    return [
      name,
      effectOf(annotations),
      policy.default,
      approvalOf(tool),
      policy.sensitivity,
      `${http.method} ${http.path}`,
    ]
  })
  return table([['TOOL', 'EFFECT', 'DEFAULT', 'APPROVAL', 'SENSITIVITY', 'ROUTE'], ...rows])
}

/** A row of the table, as data. */
export function toolEntry({ name, http, tags, annotations, policy }: Tool): object {
  const { method, path } = http
  return { name, method, path, tags, annotations, policy: { default: policy.default, sensitivity: policy.sensitivity } }
}

/** A withheld operation is found too, since "why is it not a tool" is as good a question. */
export function findOperation({ tools, withheld }: Manifest, name: string): Tool | Withheld {
  const operations = [...tools, ...withheld]
  const found = operations.find((operation) => operation.name === name)
  if (found) return found
  const suggestion = didYouMean(
    name,
    operations.map((operation) => operation.name),
  )
  throw new ToolsealError('tool-unknown', `The manifest has no tool "${name}".${suggestion}`)
}

export function operationLines(manifest: Manifest, operation: Tool | Withheld): string[] {
  if ('reason' in operation) {
    const { name, method, path, reason } = operation
    return [`${name}: ${method} ${path}`, `Withheld as ${reason}: it is no tool, and a request for it is denied.`]
  }
  const { name, http, description, policy } = operation
  return [
    `${name}: ${http.method} ${http.path}${http.query ? `?${http.query}` : ''}`,
    ...section('Description', description ? description.split(/\r?\n/) : []),
    ...section('Policy', table(policyRows(operation))),
    ...section('Why', table(policy.reasons.map(reasonRow))),
    ...section(
      'The arguments must satisfy',
      (policy.require ?? []).map((rule) => JSON.stringify(rule)),
    ),
    ...section(
      'Approval is needed when they satisfy',
      (policy.approveWhen ?? []).map((rule) => JSON.stringify(rule)),
    ),
    ...section('Arguments', table(argumentRows(manifest, operation))),
    ...section('Request', table(requestRows(manifest, operation))),
  ]
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', heading, ...lines.map((line) => line && `  ${line}`)] : []
}

function effectOf({ readOnly, destructive }: Annotations): string {
  return readOnly ? 'reads' : destructive ? 'destroys' : 'writes'
}

function approvalOf({ annotations, policy }: Tool): string {
  return annotations.requiresApproval ? 'always' : policy.approveWhen ? 'by rule' : 'no'
}

function policyRows(tool: Tool): string[][] {
  const { annotations, policy } = tool
  return [
    ['default', policy.default === 'allow' ? 'allow: any authenticated caller' : 'deny: only a caller with a grant'],
    ['approval', approvalOf(tool)],
    ['effect', `${effectOf(annotations)}, ${annotations.idempotent ? 'idempotent' : 'not idempotent'}`],
    ['sensitivity', policy.sensitivity],
  ]
}

function reasonRow({ source, detail, set }: Reason): string[] {
  const settings = Object.entries(set ?? {}).map(([key, value]) => `${key}: ${value}`)
  return [source, detail, settings.length > 0 ? `sets ${settings.join(', ')}` : 'sets the defaults of the method']
}

function argumentRows(manifest: Manifest, tool: Tool): string[][] {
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

function requestRows({ api }: Manifest, tool: Tool): string[][] {
  const { baseUrl, credentials, omitted } = argumentMap(api, tool)
  const row = (label: string, places: { in: string; name: string }[] | undefined): string[][] =>
    places ? [[label, places.map((place) => `${place.in} ${place.name}`).join(', ')]] : []
  return [['base URL', baseUrlText(baseUrl)], ...row('credentials', credentials), ...row('left out', omitted)]
}
