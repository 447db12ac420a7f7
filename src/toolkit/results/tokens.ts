// About how many tokens a model's tokenizer makes of a text. Counting characters would be three times too low for
// hashes, base64 and Chinese, so a token starts wherever the kind of character changes. Costs are in hundredths.
import { isNested, type Key, memberAt, spellingOf } from '../../upstream/spellings.js'

/** No character is estimated at less than a token in this many. */
export const MOST_CHARACTERS_A_TOKEN = 12

const [VOWEL, CONSONANT, CAPITAL, DIGIT, SPACE, SIGN] = [0, 1, 2, 3, 4, 5]
const [FIRST_SIGN, LATER_SIGN, REPEATED] = [70, 25, 13]
const KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  [/[aeiouy]/, /[a-z]/, /[A-Z]/, /\d/, / /, /./s].findIndex((kind) => kind.test(String.fromCharCode(code))),
)
/** What JSON may escape: a control character, a quote, a backslash or a surrogate. */
const ESCAPED = /[^ !#-[\]-\ud7ff\ue000-\uffff]/

/** `run` counts the characters of the same kind just before this one. */
function costOf(kind: number, last: number, run: number): number {
  if (kind === DIGIT) return run % 3 === 0 ? (last === SPACE ? 180 : 100) : 10
  if (kind === SPACE) return run === 1 ? 100 : 10
  if (kind === SIGN) return run === 0 ? FIRST_SIGN : LATER_SIGN
  if (kind === CAPITAL) return [120, 70][run] ?? 25
  if (last > CAPITAL) return last === DIGIT ? 110 : last === SPACE ? 70 : 45
  return kind === CONSONANT && run > 1 ? 80 : 10
}

/** A state is the last character's kind and its run. A run of 6 costs what one of 3 does. */
const stateOf = (kind: number, run: number): number => kind * 8 + (run === 6 ? 3 : run)
const [START, AFTER_SIGN] = [stateOf(SPACE, 0), stateOf(SIGN, 0)]
/** By state and kind: the next state, the character's cost, and its cost if it repeats the last, a byte each. */
const STEPS = Uint32Array.from({ length: 48 * 8 }, (_, index) => {
  const [last, kind] = [index >> 6, index & 7]
  const run = kind === last ? ((index >> 3) & 7) + 1 : 0
  const cost = costOf(kind, last, run)
  return stateOf(kind, run) | (cost << 8) | ((run > 2 && kind !== DIGIT ? REPEATED : cost) << 16)
})

function costOfText(text: string, from: number): number {
  let state = from
  let cost = 0
  let last = 0
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    const step = STEPS[state * 8 + (code < 0x80 ? (KINDS[code] as number) : VOWEL)] as number
    cost += code < 0x80 ? (step >> (code === last ? 16 : 8)) & 0xff : code < 0x800 ? 40 : 100
    state = step & 0xff
    last = code
  }
  return cost
}

export function estimateTokens(text: string): number {
  return Math.ceil(costOfText(text, START) / 100)
}

/**
 * Counts the tokens of JSON without writing it, and stops at some number over `most`. Fitting a body meets the same keys,
 * texts and objects again and again, so each is counted once, and none may change meanwhile.
 */
export class JsonTokens {
  readonly #costs = new Map<string | object, number>()

  of(value: unknown, most: number): number {
    return Math.ceil((FIRST_SIGN + this.#value(value, most * 100)) / 100)
  }

  /** Of a member, or what stands for it, with its key and its comma. */
  ofMember(holder: object, key: Key, value: unknown, most: number): number {
    return Math.ceil(this.#member(holder, key, value, most * 100) / 100)
  }

  #member(holder: object, key: Key, value: unknown, most: number): number {
    const label = typeof key === 'string' ? this.#value(key, most) + LATER_SIGN : 0
    const spelling = spellingOf(holder, key, value)
    return label + (spelling === undefined ? this.#value(value, most) : costOfWord(spelling)) + LATER_SIGN
  }

  #value(value: unknown, most: number): number {
    if (typeof value !== 'string' && !isNested(value)) return costOfWord(String(value))
    // A host may put a `Date` or the like into a body.
    if (hasToJson(value)) return costOfWord(JSON.stringify(value) ?? 'null')
    const known = this.#costs.get(value)
    if (known !== undefined) return known
    const cost = typeof value === 'string' ? costOfString(value, most) : this.#members(value, most)
    if (cost <= most) this.#costs.set(value, cost)
    return cost
  }

  #members(holder: object, most: number): number {
    const keys = Array.isArray(holder) ? undefined : Object.keys(holder)
    const { length } = keys ?? (holder as unknown[])
    let cost = 2 * LATER_SIGN
    for (let index = 0; index < length && cost <= most; index++) {
      const key = keys?.[index] ?? index
      cost += this.#member(holder, key, memberAt(holder, key), most - cost)
    }
    return cost
  }
}

const hasToJson = (value: unknown): boolean => isNested(value) && typeof memberAt(value, 'toJSON') === 'function'

function costOfString(text: string, most: number): number {
  const least = Math.floor((text.length * 100) / MOST_CHARACTERS_A_TOKEN)
  if (least > most) return least
  return 2 * LATER_SIGN + costOfWord(ESCAPED.test(text) ? JSON.stringify(text).slice(1, -1) : text)
}

/** What stands between signs, and makes the next of them a first one. */
function costOfWord(text: string): number {
  return text === '' ? 0 : costOfText(text, AFTER_SIGN) + FIRST_SIGN - LATER_SIGN
}
