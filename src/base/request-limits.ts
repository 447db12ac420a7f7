import { deny } from './denial.js'

export const LIMITS = {
  urlLength: 65_536,
  pathLength: 8192,
  bodyBytes: 32 * 1024 * 1024,
  /** Room for the largest body in base64. */
  argumentCharacters: 48 * 1024 * 1024,
  values: 250_000,
  depth: 64,
  /** Pairs in a query or a form, cookies, and multipart parts. Express and PHP drop any more in silence. */
  fields: 1000,
  /** The pairs or header lines that leave room for those that a host adds after them, such as credentials. */
  ownFields: 990,
  /** In a query, `qs` reads further brackets as part of a key, and a longer indexed list as an object. */
  queryBrackets: 5,
  queryIndexes: 20,
  /** A step is about one character of one pattern. Counting steps, not time, gives the same answer under any load. */
  steps: 30_000_000,
}

export function checkLimit(limit: keyof typeof LIMITS, amount: number, unit: string): void {
  if (amount > LIMITS[limit]) deny('limit-exceeded', `The limit is ${LIMITS[limit]} ${unit}. Send less.`)
}

let stepsTaken: number | undefined

/** Runs synchronous work under one allowance of steps. Work inside other metered work shares the outer allowance. */
export function metered<T>(work: () => T): T {
  if (stepsTaken !== undefined) return work()
  stepsTaken = 0
  try {
    return work()
  } finally {
    stepsTaken = undefined
  }
}

export function spend(steps: number): void {
  if (stepsTaken === undefined) return
  stepsTaken += steps
  checkLimit('steps', stepsTaken, 'steps of validation')
}

const STEPS_PER_REPLACEMENT = 10

/** `text.replace` for a global pattern. Each match is paid for first, since millions take seconds and gigabytes. */
export function replaceMetered(text: string, pattern: RegExp, change: (match: string) => string): string {
  let matches = 0
  for (pattern.lastIndex = 0; pattern.test(text); matches++) spend(STEPS_PER_REPLACEMENT)
  return matches === 0 ? text : text.replace(pattern, change)
}
