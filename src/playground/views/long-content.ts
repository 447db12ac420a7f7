import { grouped } from '../../base/text.js'
import { button, el, LONGEST_TEXT } from '../dom.js'

const BATCH = 50

/** Puts a long list into `list` a batch at a time. It returns the button that adds the next batch. */
export function inBatches<T>(list: HTMLElement, items: T[], render: (item: T) => HTMLElement): HTMLElement {
  const addBatch = (): HTMLElement[] => {
    const added = items.slice(list.childElementCount, list.childElementCount + BATCH).map(render)
    list.append(...added)
    more.textContent = `Show more (${grouped(items.length - list.childElementCount)} left)`
    more.hidden = list.childElementCount === items.length
    return added
  }
  const more = button('button.more', '', () => Object.assign(addBatch()[0] as HTMLElement, { tabIndex: -1 }).focus())
  addBatch()
  return more
}

export function longList<T>(selector: string, items: T[], render: (item: T) => HTMLElement): HTMLElement {
  const list = el(selector)
  return el('div', list, inBatches(list, items, render))
}

const STRING = /("(?:[^"\\\n]|\\.)*":?)/

/** Indented JSON with its keys and strings coloured. Of a long text it shows the start. */
export function highlighted(json: string): HTMLElement {
  const parts = json.slice(0, LONGEST_TEXT).split(STRING)
  const coloured = parts.map((part, index) =>
    index % 2 ? el(part.endsWith(':') ? 'span.key' : 'span.string', part) : part,
  )
  return el('code', ...coloured, json.length > LONGEST_TEXT && '\n…')
}
