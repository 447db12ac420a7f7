// A response that is too long or too slow to hold is passed on in pieces, each cut where no secret can lie across.
import type { Readable } from 'node:stream'
import { DEEPEST_JSON, JSON_START } from '../policy/secrets/mask.js'
import { isLabelledJson } from './mask-response.js'
import type { Redactor } from './redact.js'
import type { ApiResponse } from './types.js'

/** Takes secrets out of one piece. Text is a byte to a character. */
type Clean = (piece: string) => string

type Pieces = AsyncGenerator<Buffer>

/** A response is held whole up to this size, and a longer JSON value is cut about this often. */
export const PIECE = 4 * 1024 * 1024
const LONGEST_KEY = 1024

const toBytes = (text: string): Buffer => Buffer.from(text, 'latin1')

/** How a stream can be cut shows in its label or else in its start. */
export async function* piecesOf(
  stream: Readable,
  response: ApiResponse,
  mask: Clean | undefined,
  redactor: Redactor,
  mostHeld: number,
): Pieces {
  if (mask && /^text\/event-stream/i.test(response.headers['content-type'] ?? ''))
    return yield* cleanEvents(stream, mask, mostHeld)
  if (mask && isLabelledJson(response)) return yield* cleanJson(stream, mask, mostHeld)
  // Some APIs send white space to keep the connection open, so the start is the first chunk with more.
  const chunks = stream[Symbol.asyncIterator]()
  let next = await chunks.next()
  for (; mask && !next.done && /^[ \t\r\n]*$/.test(next.value.toString('latin1')); next = await chunks.next())
    yield next.value
  if (next.done) return
  const all = startingWith(next.value, chunks)
  if (mask && JSON_START.test(next.value.toString('latin1'))) return yield* cleanJson(all, mask, mostHeld)
  yield* cleanBytes(all, redactor)
}

async function* startingWith(first: Buffer, rest: AsyncIterableIterator<Buffer>): Pieces {
  try {
    yield first
    yield* rest
  } finally {
    await rest.return?.()
  }
}

/** Any bytes, which keep their length. Only what may be the start of a credential waits for more. */
async function* cleanBytes(chunks: AsyncIterable<Buffer>, redactor: Redactor): Pieces {
  let held = ''
  for await (const chunk of chunks) {
    const text = redactor.inPlace(held + chunk.toString('latin1'))
    const cut = redactor.settledLength(text)
    held = text.slice(cut)
    if (cut > 0) yield toBytes(text.slice(0, cut))
  }
  yield toBytes(held)
}

/** Server-sent events, one or more at a time. */
async function* cleanEvents(chunks: AsyncIterable<Buffer>, clean: Clean, mostHeld: number): Pieces {
  let held = ''
  let tail = ''
  for await (const chunk of chunks) {
    const text = chunk.toString('latin1')
    const ends = [...(tail + text).matchAll(/\n\r?\n|\r\r/g)].map(({ index, 0: blank }) => index + blank.length)
    const cut = (ends.at(-1) ?? 0) - tail.length
    tail = (tail + text).slice(-2)
    if (cut > 0) yield toBytes(clean(held + text.slice(0, cut)))
    held = cut > 0 ? text.slice(cut) : held + text
    checkSize(held, mostHeld)
  }
  yield toBytes(clean(held))
}

/** The objects and lists that are open at some place in JSON text. */
interface Nesting {
  /** The shortest text that leads to such a place, as `{"items":[` does. */
  opening: string
  depth: number
  outer?: Nesting
}

const TOP: Nesting = { opening: '', depth: 0 }

/**
 * A sequence of JSON values, or one long one. That is cut at its shallowest comma, which keeps small objects whole,
 * and `clean` is shown each piece after the text that opens it, so it finds every field at its true path.
 */
async function* cleanJson(chunks: AsyncIterable<Buffer>, clean: Clean, mostHeld: number): Pieces {
  const scan = jsonScanner()
  let held = ''
  let start = TOP
  let best: Cut | undefined
  const take = (length: number): Buffer =>
    toBytes(clean(start.opening + held.slice(0, length)).slice(start.opening.length))
  for await (const chunk of chunks) {
    const text = chunk.toString('latin1')
    const cut = scan(text)
    if (cut && cut.nesting.depth <= (best?.nesting.depth ?? Number.POSITIVE_INFINITY))
      best = { ...cut, at: held.length + cut.at }
    held += text
    if (best && (best.nesting === TOP || held.length >= Math.min(PIECE, mostHeld / 2))) {
      yield take(best.at)
      ;[held, start, best] = [held.slice(best.at), best.nesting, undefined]
    }
    checkSize(held, mostHeld)
  }
  yield take(held.length)
}

interface Cut {
  at: number
  nesting: Nesting
}

/** Follows JSON text from chunk to chunk, and gives the last of the shallowest places at which each could be cut. */
function jsonScanner(): (text: string) => Cut | undefined {
  let nesting = TOP
  let [isInString, isEscaped, isWide] = [false, false, false]
  let lastString = ''
  return (text) => {
    // A cut would fall inside a character of UTF-16.
    isWide ||= text.includes('\0')
    let cut: Cut | undefined
    let stringStart = 0
    for (let at = 0; at < text.length && !isWide; at++) {
      const character = text[at]
      if (isEscaped) isEscaped = false
      else if (isInString) {
        isEscaped = character === '\\'
        isInString = character !== '"'
        if (!isInString) lastString += text.slice(stringStart, at)
      } else if (character === '"') [isInString, stringStart, lastString] = [true, at + 1, '']
      else if (character === '{' || character === '[') nesting = open(nesting, lastString, character)
      else if (character === '}' || character === ']') {
        nesting = nesting.outer ?? TOP
        if (nesting === TOP) cut = { at: at + 1, nesting }
      } else if (
        nesting === TOP ? character === '\n' : character === ',' && nesting.depth <= (cut ?? { nesting }).nesting.depth
      )
        cut = { at: at + 1, nesting }
    }
    if (isInString) lastString = (lastString + text.slice(stringStart)).slice(-LONGEST_KEY)
    return cut
  }
}

function open(outer: Nesting, key: string, bracket: string): Nesting {
  if (outer.depth === DEEPEST_JSON) throw new Error('The response nests too deep to be masked.')
  const member = outer.opening.endsWith('{') ? `"${key}":` : ''
  return { opening: outer.opening + member + bracket, depth: outer.depth + 1, outer }
}

function checkSize(held: string, most: number): void {
  if (held.length > most) throw new Error('One value of the response is too large to be masked.')
}
