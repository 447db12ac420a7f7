import { isObject, pointerKeys } from '../../base/json.js'
import type { Decision } from '../../policy/types.js'
import { joinJson } from '../../upstream/exact-json.js'
import { type CallToSend, type Hop, sendAndFollow } from '../redirects.js'
import { failureResult, responseResult } from '../results/result.js'
import type { ToolResult } from '../types.js'
import { valueAt } from './cursors.js'
import { decideNextPage, type Onward } from './next-page.js'
import { withUndeclared } from './offers.js'

export interface Pages {
  result: ToolResult
  /** The first page that was not fetched, if the caller could ask for it. */
  onward?: Onward
}

/** Carries out an allowed decision, with its redirects and, for a reader, its further pages. */
export async function fetchPages(call: CallToSend): Promise<Pages> {
  const { decision } = call
  const first = await fetchPage(call, decision)
  const isPaged = first.hop?.tool.annotations.readOnly && first.hop.tool.name === decision.tool
  return isPaged && isWhole(first) ? addPages(call, first) : { result: first.result }
}

interface Page {
  result: ToolResult
  hop?: Hop
}

async function fetchPage(call: CallToSend, decision: Decision): Promise<Page> {
  try {
    const hop = await sendAndFollow(call, decision)
    return { hop, result: responseResult(decision, hop, call.source.upstream.maxResponseBytes) }
  } catch (error) {
    return { result: failureResult(decision, call.source.policy.tool(decision.tool as string), error) }
  }
}

function isWhole(page: Page): page is Required<Page> {
  const { code, body } = page.result
  return code === 'ok' && (Array.isArray(body) || (isObject(body) && !(body instanceof Uint8Array)))
}

async function addPages(call: CallToSend, first: Required<Page>): Promise<Pages> {
  const { maxPages = 1 } = call.source.options.pagination ?? {}
  let last = first
  let body = first.result.body
  let bytes = first.hop.response.body.length
  const notes = new Set(first.result.notes)
  const fetched = new Set([identityOf(first.result.decision)])
  const end = (why?: string, onward?: Onward): Pages => {
    if (fetched.size > 1)
      notes.add(`${fetched.size} pages are joined: their lists in order, other fields from the last.`)
    if (why) notes.add(`There are more pages. ${why}`)
    const result = { ...first.result, headers: last.result.headers, body, notes: [...notes] }
    return onward?.decision.arguments ? { result, onward } : { result }
  }

  for (;;) {
    const onward = decideNextPage(call, last.hop, last.result.body, last.result.decision.arguments ?? {})
    if (typeof onward === 'string') notes.add(onward)
    if (typeof onward !== 'object') return end()
    const asked = withUndeclared(onward.decision, onward.offered?.undeclared ?? '')
    if (fetched.has(identityOf(asked))) return end()
    const isLast = fetched.size >= maxPages
    if (isLast && asked.outcome !== 'deny') return end('Call again with the arguments in "next".', onward)
    const decision = isLast ? asked : await call.admit(asked, 'page')
    if (decision.outcome !== 'allow') return end(`The next was not fetched: ${decision.reasons.join(' ')}`, onward)

    const page = await fetchPage(call, decision)
    bytes += page.hop?.response.body.length ?? 0
    if (bytes > call.source.upstream.maxResponseBytes) return end('The next would pass the limit on size.', onward)
    if (!isWhole(page) || page.hop.tool !== first.hop.tool || Array.isArray(page.result.body) !== Array.isArray(body))
      return end(`The next did not come as a page (${page.hop?.response.status ?? page.result.code}).`, onward)
    for (const field of [onward.field, '/metadata/remainingItemCount']) if (field) removeField(body, field)
    body = joinJson(body, page.result.body)
    for (const note of page.result.notes) notes.add(note)
    fetched.add(identityOf(decision))
    last = page
  }
}

function identityOf({ request }: Decision): string {
  const { url, headers, body = '' } = request ?? {}
  return JSON.stringify([url, headers, Buffer.from(body).toString('latin1')])
}

/** The last page has no cursor, and the one that was used must not be left to say that there is more. */
function removeField(body: unknown, pointer: string): void {
  const holder = valueAt(body, pointer.slice(0, pointer.lastIndexOf('/')))
  if (isObject(holder)) delete holder[pointerKeys(pointer).at(-1) as string]
}
