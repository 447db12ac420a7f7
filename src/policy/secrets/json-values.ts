import { endOfString } from '../../base/json.js'
import type { FieldPath } from '../../manifest/response-fields.js'

/** Gives the JSON text to put in a value's place, or nothing to keep it. An object or a list is shown as its bracket. */
export type Replace = (path: FieldPath, token: string) => string | undefined

const TOKEN_START = /[^\s,:]/g
const LITERAL_END = /[\s,:"[\]{}]|$/g

/**
 * Replaces values in JSON text and keeps every other character, so that no number or key changes by being parsed. It
 * also reads JSON that is cut, and a sequence of values, as far as they go.
 */
export function replaceValues(text: string, replace: Replace): string {
  const path: string[] = []
  const brackets: string[] = []
  let expectsKey = false
  let result = ''
  let copied = 0
  for (let start = startOfToken(text, 0); start < text.length; ) {
    let end = endOfToken(text, start)
    const token = text.slice(start, end)
    if (token === '}' || token === ']') {
      if (brackets.pop() === '{') path.pop()
      expectsKey = brackets.at(-1) === '{'
    } else if (expectsKey) {
      path[path.length - 1] = textOfString(token)
      expectsKey = false
    } else {
      const replacement = replace(path, token)
      if (replacement !== undefined) {
        end = endOfValue(text, start)
        result += text.slice(copied, start) + replacement
        copied = end
      } else if (token === '{' || token === '[') {
        brackets.push(token)
        if (token === '{') path.push('')
      }
      expectsKey = brackets.at(-1) === '{'
    }
    start = startOfToken(text, end)
  }
  return result + text.slice(copied)
}

/** What a string token stands for. One that is cut or broken is taken as it is written. */
export function textOfString(token: string): string {
  try {
    return token.includes('\\') ? JSON.parse(token) : token.slice(1, token.endsWith('"') ? -1 : undefined)
  } catch {
    return token.slice(1)
  }
}

function startOfToken(text: string, from: number): number {
  TOKEN_START.lastIndex = from
  return TOKEN_START.test(text) ? TOKEN_START.lastIndex - 1 : text.length
}

function endOfToken(text: string, start: number): number {
  const first = text[start] as string
  if (first === '"') return endOfString(text, start)
  if ('{}[]'.includes(first)) return start + 1
  LITERAL_END.lastIndex = start
  return LITERAL_END.exec(text)?.index ?? text.length
}

function endOfValue(text: string, from: number): number {
  let depth = 0
  for (let start = from; start < text.length; ) {
    const first = text[start]
    if (first === '{' || first === '[') depth++
    if (first === '}' || first === ']') depth--
    const end = endOfToken(text, start)
    if (depth === 0) return end
    start = startOfToken(text, end)
  }
  return text.length
}
