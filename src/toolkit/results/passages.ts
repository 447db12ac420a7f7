import { writeMember } from '../../upstream/exact-json.js'
import { type Key, memberAt } from '../../upstream/spellings.js'
import { startOf } from './fold.js'
import { passageMark } from './marks.js'
import { withFileDecoded } from './readable.js'
import { estimateTokens } from './tokens.js'

/** What is shown on either side of a match: this many lines, within this many characters. */
const LINES_AROUND = 3
const MOST_AROUND = 300

/** Finds these very characters, in any letter case. */
function patternFor(words: string): RegExp {
  return new RegExp(words.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi')
}

/** The keys of the items or fields that hold these words, in their JSON or in a file's text. */
export function keysWith(words: string, holder: object, keys: Key[]): Key[] {
  const pattern = patternFor(JSON.stringify(words).slice(1, -1))
  const holds = (text: string): boolean => text.search(pattern) !== -1
  return keys.filter((key) => {
    if (holds(`${typeof key === 'string' ? `${JSON.stringify(key)}:` : ''}${writeMember(holder, key)},`)) return true
    const { body, notes } = withFileDecoded(memberAt(holder, key), { find: words })
    return notes.length > 0 && holds(JSON.stringify(body))
  })
}

/**
 * The lines around each match from an offset on, as many as fit, and the offset at which the search ended. Each passage
 * starts with its own offset, from which the text can be read.
 */
export function passagesWith(words: string, text: string, offset: number, tokens: number) {
  const pattern = patternFor(words)
  pattern.lastIndex = offset
  let [shown, shownTo, left] = ['', -1, tokens]
  for (const { index } of text.matchAll(pattern)) {
    const before = text.slice(Math.max(index - MOST_AROUND, 0), index).replace(/^[\udc00-\udfff]/, '')
    const after = startOf(text.slice(index), words.length + MOST_AROUND)
    const start =
      index -
      before
        .split('\n')
        .slice(-LINES_AROUND - 1)
        .join('\n').length
    const end = index + after.split('\n', LINES_AROUND + words.split('\n').length).join('\n').length
    const passage = start <= shownTo ? text.slice(shownTo, end) : passageMark(start) + text.slice(start, end)
    left -= estimateTokens(JSON.stringify(passage))
    if (left < 0 && shown !== '') return { shown: shown.slice(1), end: index }
    shown += passage
    shownTo = end
  }
  return { shown: shown.slice(1), end: text.length }
}
