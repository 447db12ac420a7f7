import { ToolsealError } from '../base/errors.js'
import { didYouMean } from '../base/suggest.js'
import { describeConditions } from '../export/conditions.js'
import { approvalOf, argumentRows, effectOf, policyRows, reasonRow, requestRows } from '../export/wording.js'
import { maskedFields } from '../manifest/response-fields.js'
import { covers } from '../manifest/roles.js'
import type { Manifest, Tool, Withheld } from '../manifest/types.js'
import { configuredUrlText } from './report-text.js'
import { table } from './table.js'

const SECRET_COLUMNS: [heading: string, fieldsOf: (tool: Tool) => string[]][] = [
  ['MASKED', maskedFields],
  ['UNMASKED', ({ policy }) => policy.unmasked ?? []],
]

export function toolTable({ tools }: Manifest): string[] {
  const columns = SECRET_COLUMNS.filter(([, fieldsOf]) => tools.some((tool) => fieldsOf(tool).length > 0))
  const rows = tools.map((tool) => {
    const { name, http, tags, annotations, policy } = tool
    return [
      name,
      effectOf(annotations),
      policy.default,
      approvalOf(tool),
      policy.sensitivity,
      ...columns.map(([, fieldsOf]) => fieldsCell(fieldsOf(tool))),
      `${http.method} ${http.path}`,
      tags.join(', '),
    ]
  })
  return table([
    ['TOOL', 'EFFECT', 'DEFAULT', 'APPROVAL', 'SENSITIVITY', ...columns.map(([heading]) => heading), 'ROUTE', 'TAGS'],
    ...rows,
  ])
}

function fieldsCell([first = '-', ...others]: string[]): string {
  return others.length > 0 ? `${first} +${others.length}` : first
}

/** A row of the table, as data. */
export function toolEntry({ name, http, tags, annotations, policy }: Tool): object {
  const { method, path } = http
  const { sensitivity, secrets, mask, reveal, unmasked } = policy
  return {
    name,
    method,
    path,
    tags,
    annotations,
    policy: { default: policy.default, sensitivity, secrets, mask, reveal, unmasked },
  }
}

/** A withheld operation is found too, since "why is it not a tool" is as good a question. */
export function findOperation({ tools, withheld }: Manifest, name: string): Tool | Withheld {
  const operations = [...tools, ...withheld]
  const found = operations.find((operation) => operation.name === name)
  if (found) return found
  const names = operations.map((operation) => operation.name)
  throw new ToolsealError('unknown-tool', `The manifest has no tool "${name}".${didYouMean(name, names)}`)
}

export function operationLines(manifest: Manifest, operation: Tool | Withheld, baseUrl?: string): string[] {
  if ('reason' in operation) {
    const { name, method, path, reason } = operation
    return [`${name}: ${method} ${path}`, `Withheld as ${reason}: it is no tool, and a request for it is denied.`]
  }
  const { name, http, description, policy } = operation
  const roles = Object.entries(manifest.roles ?? {}).flatMap(([role, { allow }]) =>
    allow.filter((entry) => covers(entry, operation)).map((entry) => [role, ...describeConditions(entry)].join('; ')),
  )
  const asJson = (rules: unknown[] = []): string[] => rules.map((rule) => JSON.stringify(rule))
  return [
    `${name}: ${http.method} ${http.path}${http.query ? `?${http.query}` : ''}`,
    ...section('Description', description ? description.split(/\r?\n/) : []),
    ...section('Policy', table(policyRows(operation, manifest.roles !== undefined))),
    ...section('Why', table(policy.reasons.map(reasonRow))),
    ...section('The arguments must satisfy', asJson(policy.require)),
    ...section('Approval is needed when the arguments satisfy', asJson(policy.approveWhen)),
    ...section('Pins and budgets', describeConditions({ pins: policy.pins, budgets: policy.budgets })),
    ...section('Roles', roles),
    ...section('Arguments', table(argumentRows(manifest, operation))),
    ...section('Request', table(requestRows(manifest, operation, baseUrl && configuredUrlText(baseUrl)))),
  ]
}

function section(heading: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', heading, ...lines.map((line) => line && `  ${line}`)] : []
}
