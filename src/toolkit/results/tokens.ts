/** No character is estimated at less than a token in this many. */
export const MOST_CHARACTERS_A_TOKEN = 12

const [VOWEL, CONSONANT, CAPITAL, DIGIT, SPACE, SIGN] = [0, 1, 2, 3, 4, 5]
const KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  [/[aeiouy]/, /[a-z]/, /[A-Z]/, /\d/, / /, /./s].findIndex((kind) => kind.test(String.fromCharCode(code))),
)

/**
 * About how many tokens a model's tokenizer makes of a text. Counting characters would be three times too low for
 * hashes, base64 and Chinese, so a token starts wherever the kind of character changes.
 */
export function estimateTokens(text: string): number {
  let [tokens, last, run] = [0, SPACE, 0]
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index)
    const kind = KINDS[code] ?? VOWEL
    run = kind === last ? run + 1 : 0
    if (code >= 0x80) tokens += code < 0x800 ? 0.4 : 1
    else if (run > 2 && kind !== DIGIT && code === text.charCodeAt(index - 1)) tokens += 0.13
    else tokens += costOf(kind, last, run)
    last = kind
  }
  return Math.ceil(tokens)
}

/** `run` counts the characters of the same kind just before this one. */
function costOf(kind: number, last: number, run: number): number {
  if (kind === DIGIT) return run % 3 === 0 ? (last === SPACE ? 1.8 : 1) : 0.1
  if (kind === SPACE) return run === 1 ? 1 : 0.1
  if (kind === SIGN) return run === 0 ? 0.7 : 0.25
  if (kind === CAPITAL) return [1.2, 0.7][run] ?? 0.25
  if (last > CAPITAL) return last === DIGIT ? 1.1 : last === SPACE ? 0.7 : 0.45
  return kind === CONSONANT && run > 1 ? 0.8 : 0.1
}

export function fitsIn(tokens: number, text: string): boolean {
  return text.length <= tokens * MOST_CHARACTERS_A_TOKEN && estimateTokens(text) <= tokens
}
