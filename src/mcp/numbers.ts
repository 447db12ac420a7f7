import { Transform } from 'node:stream'
import { replaceValues } from '../policy/secrets/json-values.js'
import { looksRounded, wouldBeRounded } from '../wire/numbers.js'

/** It parses as an infinity, which the policy denies by the argument's name. */
const UNREPRESENTABLE = '1e999'
const NEWLINE = 0x0a
/** Past this the SDK ends the connection, so it must get to see that much. */
const LONGEST_LINE = 10 * 1024 * 1024

/** The SDK parses a message before we see it, and would round an argument without a word. */
export function withoutRoundedNumbers(message: Buffer): Buffer {
  const text = replaceValues(message.toString('latin1'), ([params, member], token) => {
    if (params !== 'params' || member !== 'arguments' || !/^-?\d/.test(token)) return undefined
    return wouldBeRounded(token) && !looksRounded(Number(token)) ? UNREPRESENTABLE : undefined
  })
  return Buffer.from(text, 'latin1')
}

/** The same for each line of standard input. */
export function linesWithoutRoundedNumbers(): Transform {
  let pieces: Buffer[] = []
  let length = 0
  return new Transform({
    transform(chunk: Buffer, _, done) {
      for (let start = 0; start < chunk.length; ) {
        const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length
        pieces.push(chunk.subarray(start, end))
        length += end - start
        start = end
        if (chunk[end - 1] !== NEWLINE && length <= LONGEST_LINE) continue
        const line = Buffer.concat(pieces)
        this.push(length > LONGEST_LINE ? line : withoutRoundedNumbers(line))
        pieces = []
        length = 0
      }
      done()
    },
  })
}
