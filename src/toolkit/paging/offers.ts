// A link to the next page may hold parameters that the description lacks, as Graph's `$skiptoken`. The caller that was
// given the link may follow it. It is remembered under a short name, so no caller can make one up.
import { hash } from 'node:crypto'
import { deny } from '../../base/denial.js'
import type { Tool } from '../../manifest/types.js'
import type { Caller, Decision, Policy } from '../../policy/types.js'
import type { OfferedLinks } from '../../store/store.js'
import { withQuery } from '../../upstream/url.js'
import type { OutgoingRequest } from '../../wire/types.js'
import { mayBeOffered, type Onward } from './next-page.js'

/** A link, as the declared request that it was decided as and the rest of its query. */
export interface Offer {
  tool: string
  url: string
  undeclared: string
}

export interface Offers {
  add(name: string, offer: Offer): Promise<void>
  find(name: string): Promise<Offer | undefined>
}

export function offersTo(caller: Caller, policy: Policy, links: OfferedLinks): Offers {
  const keyOf = (name: string): string =>
    hash('sha256', JSON.stringify(['tool', policy.manifest.api.id, caller.id, name]))
  return {
    add: (name, offer) => links.add(keyOf(name), JSON.stringify(offer)).catch(() => {}),
    find: async (name) => JSON.parse((await links.find(keyOf(name))) ?? 'null') ?? undefined,
  }
}

/** The same for any spelling of the link's query, and for any origin. */
export function nameOfLink(link: string, base = 'http://localhost'): string {
  const { pathname, searchParams } = URL.canParse(link, base) ? new URL(link, base) : new URL(base)
  searchParams.sort()
  return hash('sha256', `${pathname}?${searchParams}`).slice(0, 16)
}

/** Remembers the link to the next page, and gives its name if a call needs more than the declared arguments. */
export async function offerPage(offers: Offers, { decision, offered }: Onward): Promise<string | undefined> {
  const { tool, request } = decision
  if (!offered || !tool || !request) return undefined
  const name = nameOfLink(offered.link, request.url)
  await offers.add(name, { tool, url: request.url, undeclared: offered.undeclared })
  return offered.undeclared ? name : undefined
}

/** The decision with the undeclared parameters in its request, where an approval covers them too. */
export function withUndeclared(decision: Decision, undeclared: string): Decision {
  const { request, reasons, carried } = decision
  if (!request || undeclared === '') return decision
  return {
    ...decision,
    reasons: [...reasons, 'The API gave this link to another page.'],
    request: { ...request, url: withQuery(request.url, undeclared) },
    carried: { ...carried, page: undeclared },
  }
}

/**
 * An offer holds only for the very request that it was made with, and while no newer manifest has a say in its
 * parameters. It throws a `Denial`.
 */
export function withOffer(policy: Policy, decision: Decision, offer: Offer | undefined): Decision {
  const { tool, request } = decision
  const isStillOffered = (pair: string): boolean =>
    pair === '' || mayBeOffered(policy, policy.tool(tool as string) as Tool, request as OutgoingRequest, pair)
  if (!offer || offer.tool !== tool || offer.url !== request?.url || !offer.undeclared.split('&').every(isStillOffered))
    deny(
      'invalid-arguments',
      'That page is not known. Give `next` exactly as a result did, or start from the first page.',
    )
  return withUndeclared(decision, offer.undeclared)
}
