import { canonicalText } from '../base/canonical.js'
import type { Manifest } from './types.js'

/**
 * The RFC 8785 bytes of a manifest. Each tool and shared schema is canonicalised and encoded on its own, because one
 * string of many megabytes, copied at every level, takes a third more memory in all.
 */
export function manifestBytes({ $defs, tools, withheld, ...head }: Manifest): Uint8Array {
  const encoder = new TextEncoder()
  let bytes = new Uint8Array(1 << 20)
  let length = 0
  const write = (text: string): void => {
    if (length + 3 * text.length > bytes.length) {
      const larger = new Uint8Array(4 * (length + text.length))
      larger.set(bytes.subarray(0, length))
      bytes = larger
    }
    length += encoder.encodeInto(text, bytes.subarray(length)).written
  }
  const writeEach = <T>(items: T[], textOf: (item: T) => string): void => {
    for (const [index, item] of items.entries()) write(index === 0 ? textOf(item) : `,${textOf(item)}`)
  }
  // In key order, `$defs` comes before the head's keys, and `tools` and `withheld` after them.
  write('{"$defs":{')
  writeEach(Object.keys($defs).sort(), (name) => `${canonicalText(name)}:${canonicalText($defs[name])}`)
  write(`},${canonicalText(head).slice(1, -1)},"tools":[`)
  writeEach(tools, canonicalText)
  write(`],"withheld":${canonicalText(withheld)}}`)
  return bytes.slice(0, length)
}
