import { compareText } from '../base/json.js'
import { withSuffix } from './names.js'

const ARGUMENT_NAME = /^[A-Za-z0-9_.-]{1,64}$/
const PRECEDENCE = ['path', 'query', 'querystring', 'header', 'cookie', 'body']

/**
 * A distinct argument name for each place, in the same order. A wire name is kept where it fits and is free; the path
 * has first claim, then the query. The `reserved` names are not free.
 */
export function nameArguments(places: { in: string; name: string }[], reserved: string[]): string[] {
  const taken = new Set(reserved)
  const wireNames = places.map(({ name }) => name)
  if (
    wireNames.every((name) => ARGUMENT_NAME.test(name) && !taken.has(name)) &&
    new Set(wireNames).size === places.length
  )
    return wireNames

  const names: (string | undefined)[] = places.map(() => undefined)
  const ranked = [...places.entries()].sort(
    ([, a], [, b]) => PRECEDENCE.indexOf(a.in) - PRECEDENCE.indexOf(b.in) || compareText(a.name, b.name),
  )
  const claim = (index: number, name: string): void => {
    if (names[index] !== undefined || taken.has(name) || !ARGUMENT_NAME.test(name)) return
    names[index] = name
    taken.add(name)
  }
  for (const [index, { name }] of ranked) claim(index, name)
  for (const [index, place] of ranked) {
    if (names[index] !== undefined) continue
    const plain = place.name
      .split(/[^A-Za-z0-9_.-]+/)
      .filter(Boolean)
      .join('_')
    claim(index, plain)
    claim(index, plain && `${plain}_${place.in}`)
    names[index] ??= withSuffix(plain || place.in, `${place.in} ${place.name}`, taken)
  }
  return names as string[]
}
