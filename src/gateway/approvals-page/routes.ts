import type { HeldEntry, Objection, Verdict } from '../approvals/held-calls.js'
import { approvalRecord } from '../audit/record.js'
import { LINK_SECONDS } from './sessions.js'
import { finishWithProvider, followLink, signInLink, signOut, startWithProvider, visitorOf } from './sign-in.js'
import { PageError, type Reply, type Site, type SiteRequest, type Visitor } from './site.js'
import { callPage, LONGEST_REASON, listPage, signInPage } from './views.js'

const OBJECTIONS: Record<Objection, [status: number, message: string]> = {
  unknown: [404, 'No call has this id. A call is kept for a week.'],
  'own-call': [403, 'This call is your own, or is made for you. Someone else must approve it.'],
  'too-late': [409, 'This call has been decided, or has expired.'],
}

/** A call as `toolseal approvals` gets it. */
export interface ListedCall extends Pick<HeldEntry, 'id' | 'state' | 'call'> {
  url: string
  heldAt: string
  expiresAt: string
  decidedBy?: string
  reason?: string
}

export async function route(site: Site, request: SiteRequest): Promise<Reply> {
  const [, id = ''] = /^\/calls\/([\da-f]{32})(?:\/|$)/.exec(request.path) ?? []
  const line = `${request.method} ${id ? request.path.replace(id, 'ID') : request.path}`
  if (line === 'GET /sign-in' || line === 'POST /sign-in') return followLink(site, request)
  if (line === 'GET /sign-in/provider') return startWithProvider(site, request)
  if (line === 'GET /callback') return finishWithProvider(site, request)

  const visitor = await visitorOf(site, request)
  if (!visitor) return { status: 401, page: signInPage(site, id) }
  if (line === 'GET /') return list(site, visitor)
  if (line === 'GET /calls/ID') return show(site, visitor, id)
  if (line === 'POST /calls/ID/approve') return decide(site, visitor, id, 'approved')
  if (line === 'POST /calls/ID/decline') return decide(site, visitor, id, 'declined', request.fields.get('reason'))
  if (line === 'POST /sign-out') return signOut(site, request)
  // Only the key makes a link. A session could otherwise renew itself for ever.
  if (line === 'POST /links' && !visitor.formToken)
    return { json: { url: await signInLink(site, visitor, request.fields.get('next')), seconds: LINK_SECONDS } }
  throw new PageError(404, 'There is no such page.')
}

async function list(site: Site, visitor: Visitor): Promise<Reply> {
  const listing = await site.calls.list()
  const { waiting, decided, unlisted, damaged } = listing
  for (const place of damaged) {
    const message = `The record ${place} is damaged, so one caller's held calls are not listed and cannot pass. Delete it, and have them repeated.`
    site.notify('gateway-error', message)
  }
  if (visitor.formToken) return { page: listPage(site, visitor, listing) }
  // An empty `arguments` would say that the call has none.
  const rows = [...waiting, ...decided].map((entry) => listed(site, entry))
  const calls = rows.map((row) => ({ ...row, call: { ...row.call, arguments: undefined } }))
  return { json: { calls, unlisted, damaged: damaged.length } }
}

async function show(site: Site, visitor: Visitor, id: string): Promise<Reply> {
  const entry = await site.calls.find(id)
  if (!entry) throw new PageError(...OBJECTIONS.unknown)
  return visitor.formToken ? { page: callPage(site, visitor, entry) } : { json: listed(site, entry) }
}

async function decide(site: Site, visitor: Visitor, id: string, verdict: Verdict, why?: string | null): Promise<Reply> {
  const reason = why?.trim() || undefined
  if (reason && reason.length > LONGEST_REASON)
    throw new PageError(400, `A reason has at most ${LONGEST_REASON} characters.`)
  const entry = await site.calls.decide(id, verdict, visitor, reason)
  if (typeof entry === 'string') throw new PageError(...OBJECTIONS[entry])
  await site.log?.append(approvalRecord(entry))
  return visitor.formToken ? { location: `${site.base}/calls/${id}` } : { json: listed(site, entry) }
}

function listed({ url }: Site, { id, state, call, heldAt, expiresAt, decided }: HeldEntry): ListedCall {
  const times = { heldAt: new Date(heldAt).toISOString(), expiresAt: new Date(expiresAt).toISOString() }
  return { id, url: `${url}/calls/${id}`, state, ...times, decidedBy: decided?.by, reason: decided?.reason, call }
}
