// The numbers that an API did not write as they print, such as `19.90` and `-0`, go with the object or list that holds them.
import { getOwn, type JsonObject, setOwn } from '../base/json.js'

/** Of an object's member or a list's item. */
export type Key = string | number
type Spellings = Record<Key, string | undefined>

class Given {
  constructor(holder: object) {
    // biome-ignore lint/correctness/noConstructorReturn: it lets a subclass add its private field to any object
    return holder
  }
}

/** A private field is as hidden as an entry in a `WeakMap`, which takes seconds once it has millions. */
class Spelt extends Given {
  readonly #spellings = (Array.isArray(this) ? new Array(this.length) : {}) as Spellings

  static of(holder: object): Spellings | undefined {
    return #spellings in holder ? holder.#spellings : undefined
  }
}

export const hasSpellings = (holder: object): boolean => Spelt.of(holder) !== undefined

/** How this member was written, if not as it prints. */
export function spellingOf(holder: object, key: Key, value: unknown): string | undefined {
  const spellings = typeof value === 'number' ? Spelt.of(holder) : undefined
  const spelling = spellings && getOwn(spellings, key as string)
  // The host may have changed the value since.
  return spelling !== undefined && Object.is(Number(spelling), value) ? spelling : undefined
}

export function setSpelling(holder: object, key: Key, spelling: string | undefined): void {
  const spellings = Spelt.of(holder) ?? (spelling === undefined ? undefined : Spelt.of(new Spelt(holder)))
  if (spellings) setOwn(spellings, key as string, spelling)
}

/** Puts a member, or what stands for it, into another object or at the end of another list, and keeps its spelling. */
export function copyMember(from: object, key: Key, to: object, value: unknown): void {
  const place = Array.isArray(to) ? to.push(value) - 1 : key
  if (!Array.isArray(to)) setOwn(to as JsonObject, key as string, value)
  if (typeof value === 'number') setSpelling(to, place, spellingOf(from, key, value))
}

/** A list's keys are not made into texts, of which it could need millions. */
export function keysOf(holder: object): Iterable<Key> {
  return Array.isArray(holder) ? holder.keys() : Object.keys(holder)
}

export const memberAt = (holder: object, key: Key): unknown => (holder as JsonObject)[key]
export const isNested = (value: unknown): value is object => typeof value === 'object' && value !== null
