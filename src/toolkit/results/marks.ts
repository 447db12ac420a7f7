// What stands for the rest of a value that a model is shown in part, and the refusal to write it back.
import { deny, quote, quotePath } from '../../base/denial.js'
import { isNested, type Key, keysOf, memberAt } from '../../upstream/spellings.js'
import { BASE64 } from './readable.js'

/** A text is not cut for less than its mark would take. */
export const MARK_LENGTH = 20

export const cutMark = (more: number): string => `…[${more} more]`
export const passageMark = (offset: number): string => `\n[offset ${offset}]\n`
const MARKS = /…\[([1-9]\d*) more\]|^\[offset \d+\]$/gm

/** A list's mark is an item of its own. A text's may stand anywhere, once the text has been edited. */
function markIn(text: string): string | undefined {
  for (const [mark, more] of text.matchAll(MARKS))
    if (more === undefined || Number(more) > MARK_LENGTH || mark === text) return mark
  return undefined
}

/** Otherwise an agent that reads a value, edits it and saves it would destroy what it was not shown. */
export function denyMarked(value: unknown, path: Key[] = []): void {
  if (isNested(value)) for (const key of keysOf(value)) denyMarked(memberAt(value, key), [...path, key])
  if (typeof value !== 'string') return
  // A file is shown as text, and written as base64.
  const mark = markIn(BASE64.test(value) ? Buffer.from(value, 'base64').toString() : value)
  if (mark)
    deny(
      'invalid-arguments',
      `${quotePath(path)} holds ${quote(mark)}, the mark of a value shown in part, so writing it would lose the rest.`,
      'Leave the field out, or first read all of it, with _select and then _offset, and write it without marks.',
    )
}
