import { countWrittenMembers } from '../../base/json.js'
import { deny } from '../denial.js'
import { checkLimit } from '../limits.js'
import type { DenialCode } from '../types.js'

/** Parses JSON from a request. A repeated key is denied, since parsers disagree on which one counts. */
export function parseJson(text: string, subject: string, code: DenialCode): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    return deny(code, `${subject} must be valid JSON.`)
  }
  return countMembers(value) === countWrittenMembers(text)
    ? value
    : deny(code, `${subject} repeats a key. Give each once.`)
}

function countMembers(root: unknown): number {
  let members = 0
  const values = [root]
  for (const value of values) {
    if (typeof value !== 'object' || value === null) continue
    const inner = Object.values(value)
    checkLimit('values', values.length + inner.length, 'values in the arguments')
    if (!Array.isArray(value)) members += inner.length
    for (const member of inner) values.push(member)
  }
  return members
}
