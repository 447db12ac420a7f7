import { deny, quote } from '../base/denial.js'
import { isObject } from '../base/json.js'
import { checkLimit, LIMITS } from '../base/request-limits.js'
import type { Pair } from './pairs.js'
import type { Shape } from './shape.js'
import { readItems } from './styles.js'
import { isContainer, readText, writeText } from './text.js'

/** The texts given for one key, or the keys below it. */
type Tree = string[] | Map<string, Tree>

/**
 * Flattens a value to `name[key]` pairs. OpenAPI defines one level; deeper ones are written as Stripe, Rails, PHP and
 * `qs` all read them: `name[]` for plain items and `name[0][key]` for others.
 */
export function writeDeep(name: string, value: unknown): [key: string, text: string][] {
  if (!isContainer(value)) return [[name, writeText(value, name)]]
  const members = Object.entries(value)
  if (members.length === 0) deny('invalid-arguments', `${quote(name)} is empty, which has no form on the wire.`)
  const isPlainList = !isObject(value) && !members.some(([, item]) => isContainer(item))
  return members.flatMap(([key, member]) => {
    if (key === '' || /[[\]]/.test(key))
      deny('invalid-arguments', `A key of ${quote(name)} cannot be empty or hold a square bracket.`)
    return writeDeep(`${name}[${isPlainList ? '' : key}]`, member)
  })
}

/** Denies a query that `qs` would read in another shape for its size. Its limits are wider in a body. */
export function checkBrackets(pairs: Pair[]): void {
  for (const [key] of pairs) {
    const [, ...parts] = key.split('[')
    checkLimit('queryBrackets', parts.length, "pairs of brackets in a query's key")
  }
  // A number is an index only in a list, which starts at 0. In a map it may be an id of any size.
  const keys = pairs.map(([key]) => key)
  const listsWith = (index: number): string[] =>
    keys.flatMap((key) => [...key.matchAll(new RegExp(`\\[${index}]`, 'g'))].map((found) => key.slice(0, found.index)))
  const lists = new Set(listsWith(0))
  if (listsWith(LIMITS.queryIndexes).some((list) => lists.has(list)))
    checkLimit('queryIndexes', LIMITS.queryIndexes + 1, "numbered items in a query's list")
}

export function readDeep(name: string, pairs: [key: string, text: string][], shape: Shape): unknown {
  const root = new Map<string, Tree>()
  for (const [key, text] of pairs) {
    const brackets = key.slice(name.length)
    const keys = brackets === '' ? [] : brackets.slice(1, -1).split('][', LIMITS.depth + 1)
    checkLimit('depth', keys.length, 'levels of nesting')
    const isWellFormed = brackets === '' || (brackets.endsWith(']') && !keys.some((part) => /[[\]]/.test(part)))
    if (!isWellFormed || keys.slice(0, -1).includes(''))
      deny('invalid-arguments', `Write ${quote(key)} as name[key] or name[0][key].`)
    insert(root, [name, ...keys], text, key)
  }
  return toValue(root.get(name) as Tree, shape, name)
}

function insert(root: Map<string, Tree>, keys: string[], text: string, written: string): void {
  let node: Tree = root
  for (const [index, key] of keys.entries()) {
    if (Array.isArray(node)) denyMixed(written)
    const child: Tree = node.get(key) ?? (index === keys.length - 1 ? [] : new Map())
    node.set(key, child)
    node = child
  }
  if (Array.isArray(node)) node.push(text)
  else denyMixed(written)
}

function denyMixed(key: string): never {
  return deny('repeated-parameter', `${quote(key)} is given in two forms. Give it in one.`)
}

function toValue(tree: Tree, shape: Shape, name: string): unknown {
  if (Array.isArray(tree)) return readItems(tree, { name, shape })
  const appended = tree.get('') as string[] | undefined
  if (appended && tree.size > 1) denyMixed(name)
  const item = shape.item()
  if (appended) return appended.map((text) => readText(text, item, name))
  const members = [...tree]
  const isList =
    (shape.types.has('array') || !shape.types.has('object')) && members.every(([key], index) => key === String(index))
  if (isList) return members.map(([key, member]) => toValue(member, item, `${name}[${key}]`))
  return Object.fromEntries(
    members.map(([key, member]) => [key, toValue(member, shape.member(key), `${name}[${key}]`)]),
  )
}
