import { canonicalBytes, canonicalText } from '../base/canonical.js'
import { sha256 } from '../base/digest.js'
import { type Aspect, FILTERS, normalizePatterns } from '../manifest/filter.js'
import type { Manifest } from '../manifest/types.js'
import type { BuildConfig, Filters, Match, Rule } from './types.js'

export type PolicyConfig = Pick<BuildConfig, 'operations' | 'rules'>

const ASPECTS: Aspect[] = ['names', 'methods', 'tags', 'paths']

/** Digests of what the filters and the rules mean: spelling, order and repetition do not change them. */
export async function builtWith(config: PolicyConfig): Promise<Manifest['builtWith']> {
  const digests: Manifest['builtWith'] = {}
  for (const [part, bytes] of meaningsOf(config)) digests[part] = await sha256(bytes)
  return Object.keys(digests).length > 0 ? digests : undefined
}

/** The bytes to digest, for each part that the configuration has. */
export function meaningsOf({ operations = {}, rules = [] }: PolicyConfig): ['filters' | 'rules', Uint8Array][] {
  const meanings = { filters: filterMeanings(operations), rules: [...new Set(rules.map(ruleMeaning))].sort() }
  return (['filters', 'rules'] as const)
    .filter((part) => meanings[part].length > 0)
    .map((part) => [part, canonicalBytes(meanings[part])])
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
