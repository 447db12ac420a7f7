import { canonicalBytes, canonicalText } from '../base/canonical.js'
import { sha256 } from '../base/digest.js'
import { ToolsealError } from '../base/errors.js'
import { type Aspect, FILTERS, normalizePatterns } from '../manifest/filter.js'
import type { Manifest } from '../manifest/types.js'
import type { Config, Filters, Match, Rule } from './types.js'

type PolicyConfig = Pick<Config, 'operations' | 'rules'>

const ASPECTS: Aspect[] = ['names', 'methods', 'tags', 'paths']

/** Digests of what the filters and the rules mean: spelling, order and repetition do not change them. */
export async function builtWith({ operations = {}, rules = [] }: PolicyConfig): Promise<Manifest['builtWith']> {
  const meanings = { filters: filterMeanings(operations), rules: [...new Set(rules.map(ruleMeaning))].sort() }
  const digests: Manifest['builtWith'] = {}
  for (const part of ['filters', 'rules'] as const) {
    if (meanings[part].length > 0) digests[part] = await sha256(canonicalBytes(meanings[part]))
  }
  return Object.keys(digests).length > 0 ? digests : undefined
}

/** Policy comes from the manifest alone, so a server must not seem to enforce filters or rules that it does not. */
export async function assertBuiltWith(config: PolicyConfig, manifest: Manifest): Promise<void> {
  const digests = await builtWith(config)
  for (const part of ['filters', 'rules'] as const) {
    if (digests?.[part] === undefined || digests[part] === manifest.builtWith?.[part]) continue
    throw new ToolsealError(
      'config-mismatch',
      `The configuration's ${part} are not the ones that the manifest was built with, and only the manifest is enforced. Build and sign it again with this configuration.`,
    )
  }
}

export function normalizeMatch(match: Match): Record<string, string[]> {
  return Object.fromEntries(
    ASPECTS.flatMap((aspect) => (match[aspect] ? [[aspect, normalizePatterns(aspect, match[aspect])]] : [])),
  )
}

function filterMeanings(filters: Filters): unknown[] {
  return Object.entries(FILTERS).flatMap(([key, { aspect, keeps }]) => {
    const patterns = filters[key as keyof Filters]
    return patterns && (keeps || patterns.length > 0) ? [[key, normalizePatterns(aspect, patterns)]] : []
  })
}

function ruleMeaning({ match, except = {}, set = {}, override = false, ...conditions }: Rule): string {
  return canonicalText({ match: normalizeMatch(match), except: normalizeMatch(except), set, override, ...conditions })
}
