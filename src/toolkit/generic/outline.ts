import { type Fields, namingRank } from '../results/fields.js'

const MOST_NAMES = 200
/** An inner object with more fields is shown by those that name it. */
const MOST_INNER_NAMES = 5

/** A result's fields in one line, such as `[{id, title, user: {id, login, …}, labels: [{…}]}]`. */
export function outline(fields: Fields, depth = 0, isPage = true): string {
  const all = [...fields.names]
  const isWhole = depth === 0 || all.length <= MOST_INNER_NAMES
  const names = depth > 1 ? [] : all.filter((name) => isWhole || namingRank(name) !== -1).slice(0, MOST_NAMES)
  const list = isPage ? fields.wrappedList : undefined
  const shown = names.map((name) => {
    const inner = outline(fields.field(name), name === list ? 0 : depth + 1, false)
    return inner ? `${name}: ${inner}` : name
  })
  if (names.length < all.length) shown.push('…')
  const object = all.length > 0 ? `{${shown.join(', ')}}` : ''
  return fields.isList ? `[${object}]` : object
}
