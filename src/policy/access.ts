import { Denial, quote } from '../base/denial.js'
import { matchesGlob } from '../base/glob.js'
import { didYouMean } from '../base/suggest.js'
import { sanitizeGlob, sanitizeName } from '../manifest/names.js'
import type { Manifest, Tool } from '../manifest/types.js'
import type { Caller } from './types.js'

const MOST_NAMED = 3
const USE_A_MASKING_HOST = 'call it through `serve proxy`, `serve mcp` or the toolkit, which mask it'

/** Why the caller may not use the tool at all, if so. `isMasked` says that the host will mask the tool's response. */
export function refusalOf(tool: Tool, caller: Caller, isMasked: boolean, subject = tool.name): Denial | undefined {
  const { default: byDefault, secrets, mask } = tool.policy
  if (mask && !isMasked) {
    const reason = `${subject} returns ${listed(mask)}, which its owner masks, and that cannot be done here.`
    return new Denial('mask-unavailable', [`${reason} The operator can ${USE_A_MASKING_HOST}.`])
  }
  if (isOpen(tool, isMasked) || hasGrant(tool, caller)) return undefined
  if (byDefault === 'deny' || !secrets)
    return new Denial('grant-required', [`${subject} needs a grant that the caller does not have.`])
  return new Denial('grant-required', [
    `${subject} returns the secret ${listed(secrets)}, which cannot be masked here, so it needs a grant.`,
    `The operator can grant it, lift the mark with \`reveal\` in a rule, or ${USE_A_MASKING_HOST}.`,
  ])
}

/** Whether the tool needs no grant. */
export function isOpen({ policy }: Tool, isMasked: boolean): boolean {
  return policy.default === 'allow' && (isMasked || !policy.secrets)
}

/** Whether masking a response as one of `own` also hides all that `other` must hide. */
export function masksAlso({ policy: own }: Tool, { policy: other }: Tool): boolean {
  const includes = (all: string[] = [], some: string[] = []): boolean => some.every((field) => all.includes(field))
  return includes(own.mask, other.mask) && includes(own.secrets, other.secrets) && includes(other.reveal, own.reveal)
}

function hasGrant({ name }: Tool, { grants }: Caller): boolean {
  return Array.isArray(grants) && grants.some((grant) => typeof grant === 'string' && matchesGlob(grant, name))
}

function listed(fields: string[]): string {
  const more = fields.length - MOST_NAMED
  return fields.slice(0, MOST_NAMED).map(quote).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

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
