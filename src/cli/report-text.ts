import { counted, grouped, listSome } from '../base/text.js'
import type { Advice } from '../export/advice.js'
import { WAYS_TO_NARROW } from '../export/formats.js'
import { type Cost, createReport, type Report } from '../export/report.js'
import { type Summary, summarize } from '../export/summary.js'
import { baseUrlText } from '../export/wording.js'
import type { Manifest } from '../manifest/types.js'
import { withoutUser } from '../upstream/url.js'
import { table } from './table.js'

/** Up to this many tools and shared schemas, measuring the exports adds nothing noticeable to a build. */
const MOST_MEASURED = 200

const examples = (items: string[]): string => listSome(items, 3)

/** What `build` says of the manifest that it made. A configured `baseUrl` replaces the description's servers. */
export function summaryLines(manifest: Manifest, baseUrl?: string): string[] {
  const isSmall = manifest.tools.length + Object.keys(manifest.$defs).length <= MOST_MEASURED
  const report = isSmall ? createReport(manifest) : undefined
  const summary = report ?? summarize(manifest)
  const tokens = report?.formats.map(({ format, tokens }) => `${format} ${grouped(tokens)}`).join(', ')
  return [
    ...countLines(summary, baseUrl),
    ...(tokens ? [`Estimated tokens: ${tokens}`] : []),
    ...summary.advice.map(({ title, subjects }) => `${title}: ${grouped(subjects.length)}`),
    '`toolseal inspect` shows each tool, what the exports cost, and advice.',
  ]
}

export function reportLines(report: Report, baseUrl?: string): string[] {
  const costRow = (name: string, { characters, tokens }: Cost): string[] => [name, grouped(characters), grouped(tokens)]
  const costTable = (heading: string, rows: string[][]): string[] =>
    table([[heading, 'CHARACTERS', 'TOKENS (EST.)'], ...rows], { alignRightFrom: 1 })
  const excesses = report.formats.flatMap(({ excess }) => excess ?? [])
  return [
    ...countLines(report, baseUrl),
    ...report.skipped.map(({ reason, operations }) => `Skipped as ${reason}: ${examples(operations)}`),
    '',
    ...costTable(
      'FORMAT',
      report.formats.map((cost) => costRow(cost.format, cost)),
    ),
    ...(excesses.length > 0 ? [...excesses, WAYS_TO_NARROW] : []),
    '',
    ...costTable(
      'COSTLIEST TOOLS',
      report.costliest.map((cost) => costRow(cost.name, cost)),
    ),
    ...report.advice.flatMap(adviceLines),
  ]
}

export function configuredUrlText(baseUrl: string): string {
  return `${withoutUser(baseUrl)}, from base_url`
}

function countLines(summary: Summary, baseUrl?: string): string[] {
  const { api, operations, tools, skipped, policy, roles, baseUrls } = summary
  const access = roles
    ? `${counted(roles, 'role')}, none open, ${grouped(policy.deny)} by role or grant`
    : `${grouped(policy.allow)} open to any caller, ${grouped(policy.deny)} by grant`
  const reasons = skipped.map(({ reason, operations }) => `${grouped(operations.length)} ${reason}`).join(', ')
  const urls = baseUrl
    ? [configuredUrlText(baseUrl)]
    : baseUrls.map(({ url, tools }) => baseUrlText(url) + (baseUrls.length > 1 ? ` (${counted(tools, 'tool')})` : ''))
  return [
    `${api.title} ${api.version}: ${counted(operations, 'operation')}, ${counted(tools, 'tool')} with ${counted(summary.arguments, 'argument')}, ${reasons ? `${grouped(operations - tools)} skipped (${reasons})` : 'none skipped'}`,
    `Policy: ${access}, ${grouped(policy.approval)} with approval`,
    ...secretLines('masked', summary.secrets),
    ...secretLines('shown unmasked', summary.unmasked),
    ...(urls.length > 0 ? [`Base URL: ${examples(urls)}`] : []),
  ]
}

function secretLines(treatment: string, tools: Summary['secrets']): string[] {
  const named = tools.map(({ tool, fields }) => `${tool} (${examples(fields)})`)
  return tools.length > 0 ? [`Secrets are ${treatment} in ${counted(tools.length, 'tool')}: ${examples(named)}`] : []
}

function adviceLines({ code, title, subjects, remedy }: Advice): string[] {
  return ['', `${title}: ${grouped(subjects.length)} [${code}]`, `  ${examples(subjects)}`, `  ${remedy}`]
}
