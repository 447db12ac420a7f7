import { quote } from '../base/denial.js'
import { matchesGlob } from '../base/glob.js'
import { didYouMean } from '../base/suggest.js'
import { sanitizeGlob, sanitizeName } from '../manifest/names.js'
import type { Manifest } from '../manifest/types.js'

/**
 * Suggests a tool that the caller may use, or the one whose operation id was written, as `issues/create` is for
 * `issues_create`. That discloses no more than a call of `issues_create` would.
 */
export function suggestTool(name: string, usable: string[], exists: (name: string) => unknown): string {
  const sanitized = sanitizeName(name)
  return didYouMean(sanitized, exists(sanitized) ? [sanitized] : usable)
}

/** A sentence for each grant that matches no tool. It names any tool, so it is for an operator and not a caller. */
export function unmatchedGrants({ tools }: Manifest, grants: readonly string[] = []): string[] {
  const names = tools.map(({ name }) => name)
  const matches = (glob: string): boolean => names.some((name) => matchesGlob(glob, name))
  return grants
    .filter((grant) => !matches(grant))
    .map((grant) => {
      const glob = sanitizeGlob(grant)
      return `The grant ${quote(grant)} matches no tool.${didYouMean(glob, matches(glob) ? [glob] : names)}`
    })
}
