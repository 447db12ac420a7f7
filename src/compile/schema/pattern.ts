// Descriptions hold patterns in the dialects of Java, PCRE and Python, and JavaScript's lenient one. A manifest holds
// only patterns that compile with the `u` flag, so the others are restated with the same meaning.

const POSIX_CLASSES: Record<string, string> = {
  alnum: 'a-zA-Z0-9',
  alpha: 'a-zA-Z',
  ascii: '\\x00-\\x7f',
  blank: ' \\t',
  cntrl: '\\x00-\\x1f\\x7f',
  digit: '0-9',
  graph: '!-~',
  lower: 'a-z',
  print: ' -~',
  punct: '!-\\/:-@\\[-`\\{-~',
  space: '\\s',
  upper: 'A-Z',
  word: '\\w',
  xdigit: '0-9a-fA-F',
  ld: '\\p{L}\\p{Nd}',
  all: '\\s\\S',
}
const ESCAPE = String.raw`\\(?:[pP]\{[^}]{1,64}\}|[pP][A-Z]|[ux]\{[\da-fA-F]{1,6}\}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|c[A-Za-z]|k<\w{1,64}>|0[0-7]{0,2}|[^])`
const TOKEN = new RegExp(
  String.raw`${ESCAPE}|\(\?(?:P?<\w{1,64}>|<?[=!]|[:>])|(?:[*+?]|\{(?:\d+(?:, ?\d*)?|,\d+)\})[?+]?|[^]`,
  'uy',
)
const CLASS_TOKEN = new RegExp(String.raw`${ESCAPE}|\[:[a-z]{1,8}:\]|&&\[\^?|[^]`, 'uy')
const OUTSIDE_CLASS: Record<string, string> = {
  '\\A': '^',
  '\\z': '$',
  '\\Z': '$',
  '\\h': '[ \\t]',
  '\\-': '-',
  '(?>': '(?:',
  '{': '\\{',
  '}': '\\}',
  ']': '\\]',
}
const IS_SET = /^\\[dDsSwWpP]/

/** The pattern in a form that compiles with the `u` flag, or undefined if its meaning is not clear. */
export function portablePattern(pattern: string): string | undefined {
  // A JavaScript literal pasted whole, slashes and all, can never match as it stands.
  const [, literal, literalFlags] = /^\/(\^.*|.*\$)\/([gimsu]*)$/s.exec(pattern) ?? []
  if (literal === undefined && compiles(pattern)) return pattern
  const [, anchor = '', inlineFlags = '', rest = ''] = /^(?:(\^?)\(\?([isuU]+)\))?(.*)$/s.exec(literal ?? pattern) ?? []
  const restated = restate(anchor + rest, (literalFlags ?? '') + inlineFlags)
  return restated !== undefined && compiles(restated) ? restated : undefined
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'))
  } catch {
    return false
  }
}

function restate(pattern: string, flags: string): string | undefined {
  const ignoresCase = flags.includes('i')
  let position = 0
  let mayNest = false
  const next = (tokens: RegExp): string | undefined => {
    tokens.lastIndex = position
    const token = tokens.exec(pattern)?.[0]
    position += token?.length ?? 0
    return token
  }

  /** Reads to the `]` that closes a class. Java's `[a&&[^b]]` becomes a lookahead. */
  function readClass(negated: boolean): string | undefined {
    const members: string[] = []
    let guards = ''
    for (let token = next(CLASS_TOKEN); token !== ']'; token = next(CLASS_TOKEN)) {
      if (token === undefined) return undefined
      if (!token.startsWith('&&')) members.push(token)
      else if (guards.length > 64 || pattern.indexOf('&&[', position) !== -1) return undefined
      else guards += `(?=${readClass(token.endsWith('^')) ?? '('})`
    }
    mayNest ||= members.length === 0 || members.includes('[')
    const set = `[${negated ? '^' : ''}${classBody(members, ignoresCase)}]`
    return guards ? `(?:${guards}${set})` : set
  }

  let restated = ''
  const groupStarts: number[] = []
  for (let token = next(TOKEN); token !== undefined; token = next(TOKEN)) {
    const negated = token === '[' && pattern[position] === '^'
    if (negated) position++
    const piece = token === '[' ? readClass(negated) : restateToken(token, flags)
    // Java reads `[a[b]]` and `[]a]` as one class each, and JavaScript does not.
    if (piece === undefined || (token === ']' && mayNest)) return undefined
    if (token.startsWith('(')) groupStarts.push(restated.length)
    restated += piece
    // Only the lenient dialect lets a lookahead repeat, so it gets a group of its own.
    const start = token === ')' ? groupStarts.pop() : undefined
    if (
      start !== undefined &&
      /^\(\?[=!]/.test(restated.slice(start, start + 3)) &&
      /[*+?{]/.test(pattern[position] ?? '')
    ) {
      restated = `${restated.slice(0, start)}(?:${restated.slice(start)})`
    }
  }
  return restated
}

function restateToken(token: string, flags: string): string {
  if (Object.hasOwn(OUTSIDE_CLASS, token)) return OUTSIDE_CLASS[token] as string
  if (token === '.' && flags.includes('s')) return '[\\s\\S]'
  if (token.startsWith('(?P<')) return `(?${token.slice(3)}`
  // A possessive quantifier only forbids backtracking.
  if (/^[*+?{]./.test(token)) return token.replace(' ', '').replace('{,', '{0,').replace(/\+$/, '')
  if (/^\\[pP]./.test(token)) {
    const members = propertyMembers(token)
    return members === undefined ? '(' : `[${token[1] === 'P' ? '^' : ''}${members}]`
  }
  if (token.startsWith('\\')) return restateEscape(token)
  return flags.includes('i') && /^[a-z]$/i.test(token) ? `[${token.toLowerCase()}${token.toUpperCase()}]` : token
}

/** What `\p{name}` stands for inside a class. */
function propertyMembers(token: string): string | undefined {
  const name = token.slice(2).replace(/^\{(?:Is(?=[A-Z]))?|\}$/g, '')
  const lower = name.toLowerCase()
  if (Object.hasOwn(POSIX_CLASSES, lower)) return POSIX_CLASSES[lower]
  return [`\\p{${name}}`, `\\p{Script=${name}}`].find(compiles)
}

function restateEscape(token: string): string {
  if (token.startsWith('\\x{')) return `\\u${token.slice(2)}`
  if (token.startsWith('\\0')) return `\\u{${Number.parseInt(token.slice(1), 8).toString(16)}}`
  // An escaped letter or digit has a meaning, known or not. Any other character stands for itself.
  return /^\\[A-Za-z\d^$\\.*+?()[\]{}|/-]/.test(token) ? token : token.slice(1)
}

function classBody(tokens: string[], ignoresCase: boolean): string {
  const isSet = (token = ''): boolean => IS_SET.test(token) || token.startsWith('[:')
  const member = (token: string): string => {
    if (token.startsWith('[:')) return propertyMembers(`\\p{${token.slice(2, -2)}}`) ?? '\\'
    if (/^\\p./.test(token)) return propertyMembers(token) ?? token
    return token === '-' ? '\\-' : token.startsWith('\\') ? restateEscape(token) : token
  }
  let body = ''
  for (let index = 0; index < tokens.length; index++) {
    const [first = '', dash, last] = tokens.slice(index, index + 3)
    const isRange = dash === '-' && last !== undefined && !isSet(first) && !isSet(last)
    const piece = isRange ? `${member(first)}-${member(last)}` : member(first)
    if (isRange) index += 2
    body +=
      ignoresCase && /^([a-z](-[a-z])?|[A-Z](-[A-Z])?)$/.test(piece) ? piece.toLowerCase() + piece.toUpperCase() : piece
  }
  return body
}
