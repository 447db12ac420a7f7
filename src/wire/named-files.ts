import { deny, quotePath } from '../base/denial.js'
import { percentDecode } from './encoding.js'
import { mapText, type WireCall } from './layout.js'
import { type FileHead, isMediaType, isSafeFilename } from './multipart.js'

/** A data URL (RFC 2397) with a `name`. No base64 holds a colon. */
const DATA_URL = /^data:([^;,]*)((?:;charset=[\w-]+)?)(?:;(?:file)?name=([^;]+))?;base64,/i
const LONGEST_START = 1024

/** Takes the name and the type off each file that is given as a data URL, so that schemas and rules judge its content. */
export function splitFileHeads(call: WireCall): { call: WireCall; files: FileHead[] } {
  const files: FileHead[] = []
  const split = (value: unknown, name: string, path: string[]): unknown => {
    const isUrl = typeof value === 'string' && /^data:/i.test(value)
    if (!isUrl) {
      files.push({ name, filename: '' })
      return value
    }
    const [start, essence, charset = '', escaped = ''] = DATA_URL.exec(value.slice(0, LONGEST_START)) ?? []
    const type = essence ? essence + charset : undefined
    const filename = percentDecode(escaped.replace(/%(?![\da-f]{2})/gi, '%25'))
    if (!start || (type && !isMediaType(type)) || !isSafeFilename(filename) || /["\\]|name\s*=/i.test(filename))
      deny(
        'invalid-arguments',
        `Write ${quotePath(path)} as data:TYPE;name=NAME;base64,DATA, with no quote, backslash, control character or ".." segment in the name.`,
      )
    files.push({ name, filename: filename && `; filename="${filename}"`, type })
    return value.slice(start.length)
  }
  const bare = mapText(call, (value, { file, name }, path) => {
    if (!file) return value
    return Array.isArray(value) ? value.map((item) => split(item, name, path)) : split(value, name, path)
  })
  return { call: bare, files }
}
