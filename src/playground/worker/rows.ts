import { shorten } from '../../base/text.js'
import type { Tool } from '../../manifest/types.js'

/** One line of the table. It leaves the schemas behind, which are most of a manifest. */
export interface ToolRow extends Pick<Tool, 'name' | 'annotations' | 'policy'> {
  method: string
  path: string
  summary: string
}

export interface ToolQuery {
  text: string
  show: keyof typeof SHOWN
  /** Counts from 0. */
  page: number
}

export interface ToolPage {
  rows: ToolRow[]
  /** How many matches come before this page. */
  offset: number
  matches: number
}

const PAGE_SIZE = 25
const LONGEST_SUMMARY = 120

const SHOWN = {
  all: () => true,
  allow: ({ policy }) => policy.default === 'allow',
  deny: ({ policy }) => policy.default === 'deny',
  approval: ({ annotations }) => annotations.requiresApproval,
  destructive: ({ annotations }) => annotations.destructive,
} satisfies Record<string, (tool: Tool) => boolean>

/** Finds the tools whose name, route, tags or summary hold every word of a query. */
export function createFinder(tools: Tool[]): (query: ToolQuery) => ToolPage {
  const entries = tools.map((tool) => {
    const { name, http, tags, description } = tool
    const [summary = ''] = description.split('\n', 1)
    return { tool, summary, words: [name, http.method, http.path, ...tags, summary].join(' ').toLowerCase() }
  })
  return ({ text, show, page }) => {
    const wanted = text.toLowerCase().split(/\s+/)
    const found = entries.filter(({ tool, words }) => SHOWN[show](tool) && wanted.every((word) => words.includes(word)))
    const offset = page * PAGE_SIZE
    const rows = found.slice(offset, offset + PAGE_SIZE).map(({ tool, summary }) => rowOf(tool, summary))
    return { rows, offset, matches: found.length }
  }
}

function rowOf({ name, annotations, policy, http: { method, path } }: Tool, summary: string): ToolRow {
  return { name, annotations, policy, method, path, summary: shorten(summary, LONGEST_SUMMARY) }
}
