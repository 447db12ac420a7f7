import { maskedFields } from '../manifest/response-fields.js'
import type { Manifest, Withheld } from '../manifest/types.js'
import { type Advice, manifestAdvice } from './advice.js'
import { baseUrlOf } from './argument-map.js'

/** The part of the report that takes no export, and so next to no time. */
export interface Summary {
  api: { id: string; title: string; version: string }
  /** Operations in the description: the tools and the skipped. */
  operations: number
  tools: number
  skipped: { reason: Withheld['reason']; operations: string[] }[]
  /** Top-level arguments, over all tools. */
  arguments: number
  /** Tools open to any authenticated caller, tools that need a grant, and tools that always need an approval. */
  policy: { allow: number; deny: number; approval: number }
  /** The tools whose responses have fields to mask, with those fields. */
  secrets: { tool: string; fields: string[] }[]
  /** The tools that show secrets, with those fields. */
  unmasked: { tool: string; fields: string[] }[]
  /** What the executor must hold, the most used first. `url` may be relative, and is null if there is no server. */
  baseUrls: { url: string | null; tools: number }[]
  advice: Advice[]
}

const REASONS: Withheld['reason'][] = ['deprecated', 'filtered', 'unpublished', 'invalid']

export function summarize(manifest: Manifest): Summary {
  const { api, tools, withheld } = manifest
  const policy = { allow: 0, deny: 0, approval: 0 }
  const urls = new Map<string | null, number>()
  let argumentCount = 0
  for (const tool of tools) {
    const url = baseUrlOf(api, tool)
    urls.set(url, (urls.get(url) ?? 0) + 1)
    argumentCount += Object.keys(tool.inputSchema.properties).length
    policy[tool.policy.default]++
    if (tool.annotations.requiresApproval) policy.approval++
  }
  const skipped = REASONS.map((reason) => ({
    reason,
    operations: withheld.filter((operation) => operation.reason === reason).map(({ name }) => name),
  }))
  return {
    api: { id: api.id, title: api.title, version: api.version },
    operations: tools.length + withheld.length,
    tools: tools.length,
    skipped: skipped.filter(({ operations }) => operations.length > 0),
    arguments: argumentCount,
    policy,
    secrets: tools
      .map((tool) => ({ tool: tool.name, fields: maskedFields(tool) }))
      .filter(({ fields }) => fields.length > 0),
    unmasked: tools.flatMap(({ name, policy }) => (policy.unmasked ? { tool: name, fields: policy.unmasked } : [])),
    baseUrls: [...urls].map(([url, count]) => ({ url, tools: count })).sort((a, b) => b.tools - a.tools),
    advice: manifestAdvice(manifest),
  }
}
