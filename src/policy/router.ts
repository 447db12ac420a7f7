import type { Manifest } from '../manifest/types.js'
import { basePathsOf } from '../router/path.js'
import { type Carried, type Selection, select } from '../router/selectors.js'
import { fitsTemplate } from '../router/template.js'
import { covers, type Entry, type Group, plantTries, relax, type Trie } from '../router/trie.js'
import { readingsOf } from './readings.js'

interface Matches {
  exact: Group[]
  /** The groups that fit only if letter case, a trailing slash or a format suffix is ignored. */
  relaxed: Group[]
}

export class Router {
  readonly #tries: Map<string, Trie>
  readonly #manifest: Manifest
  readonly #baseUrl?: string
  #basePaths?: string[]

  constructor(manifest: Manifest, baseUrl?: string) {
    this.#tries = plantTries(manifest, baseUrl)
    this.#manifest = manifest
    this.#baseUrl = baseUrl
  }

  get basePaths(): string[] {
    this.#basePaths ??= basePathsOf(this.#manifest, this.#baseUrl)
    return this.#basePaths
  }

  /** Finds the operations that a request is for, and every one that a backend could take it for. */
  route(method: string, path: string, carried: Carried): Selection {
    const readings = readingsOf(path)
    const matches = this.#match(method, readings[0] as string)
    const { exact, relaxed } = matches
    // An empty segment is part of no value, so it has to be the template's own.
    const isOwnPath = ({ sample }: Group): boolean => emptySegments(sample) === emptySegments(path)
    const isPlain = readings.length === 1 && method !== 'HEAD' && exact.length === 1 && relaxed.length === 0
    if (isPlain && isOwnPath(exact[0] as Group)) return select((exact[0] as Group).entries, carried)
    const owners = unbeaten(exact, exact)
      .filter(isOwnPath)
      .flatMap(({ entries }) => select(entries, carried).owners)
    const groups = new Set(
      readings.flatMap((reading, index) => {
        const found = index === 0 ? matches : this.#match(method, reading)
        return [...contenders(found), ...(method === 'HEAD' ? this.#answeredByGet(reading, found.exact) : [])]
      }),
    )
    const candidates: Entry[] = [...groups].flatMap(({ entries }) => select(entries, carried).candidates)
    return { owners, candidates }
  }

  #match(method: string, path: string): Matches {
    const matches: Matches = { exact: [], relaxed: [] }
    const relaxedPath = relax(path)
    const found: Group[] = []
    this.#tries.get(method)?.collect(relaxedPath, 0, found)
    for (const group of found) {
      if (fitsTemplate(group.template, path)) matches.exact.push(group)
      else if (fitsTemplate(group.relaxed, relaxedPath)) matches.relaxed.push(group)
    }
    const dot = relaxedPath.includes('.') ? relaxedPath.lastIndexOf('.') : -1
    if (dot !== -1 && !relaxedPath.includes('/', dot))
      matches.relaxed.push(...this.#matchStem(method, relaxedPath.slice(0, dot), matches.exact))
    return matches
  }

  /** Rails and older Spring take `/vaults/dump.json` for `/vaults/dump` before they try `/vaults/{id}`. */
  #matchStem(method: string, stem: string, exact: Group[]): Group[] {
    const found: Group[] = []
    this.#tries.get(method)?.collect(stem, 0, found)
    const winners = unbeaten(exact, exact)
    return found.filter(
      (group) =>
        !exact.includes(group) && fitsTemplate(group.relaxed, stem) && winners.some((wide) => covers(wide, group)),
    )
  }

  /** Frameworks answer HEAD with a GET handler, wherever no HEAD template is as specific. */
  #answeredByGet(path: string, heads: Group[]): Group[] {
    return contenders(this.#match('GET', path)).filter((get) => !heads.some((head) => covers(get, head)))
  }
}

/** With no clear winner among the exact matches, each of them is in the running. */
function contenders({ exact, relaxed }: Matches): Group[] {
  const winners = unbeaten(exact, exact)
  return [...(winners.length === 1 ? winners : exact), ...unbeaten(relaxed, exact)]
}

function unbeaten(groups: Group[], rivals: Group[]): Group[] {
  return groups.filter(
    (group) => !rivals.some((rival) => rival !== group && covers(group, rival) && !covers(rival, group)),
  )
}

function emptySegments(path: string): number {
  return (path.includes('//') ? path.split(/\/(?=\/)/).length - 1 : 0) + (path.endsWith('/') ? 1 : 0)
}
