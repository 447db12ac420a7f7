import { el, LONGEST_TEXT } from '../dom.js'

const STRING = /("(?:[^"\\\n]|\\.)*":?)/

/** Indented JSON with its keys and strings coloured. Of a long text it shows the start. */
export function highlighted(json: string): HTMLElement {
  const parts = json.slice(0, LONGEST_TEXT).split(STRING)
  const coloured = parts.map((part, index) =>
    index % 2 ? el(part.endsWith(':') ? 'span.key' : 'span.string', part) : part,
  )
  return el('code', ...coloured, json.length > LONGEST_TEXT && '\n…')
}
