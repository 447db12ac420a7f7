/** What a key under `paths` says. Real keys hold more than OpenAPI allows: a query, a fragment, `{+name}`. */
export interface PathKey {
  /** The template alone. */
  path: string
  /** The template without its variables' names: two templates with one shape match the same requests. */
  shape: string
  variables: string[]
  multiSegment: string[]
  /** By variable, what `{name=shelves/*}` says of its value, as a regular expression. */
  patterns?: Map<string, string>
  /** The parts of its query that are literal, such as `preview=true` or `acl`. */
  literalQuery: string[]
  /** The parts of its query that are variables: `?q={text}` and `{?q}`. */
  queryVariables: { name: string; variable: string }[]
}

const VARIABLE = /\{([^{}]+)\}/g

/** A variable's name without the marks that make it span segments. */
export function variableName(variable: string): string {
  return variable.replace(/=.*|^(\+|\*{1,2})|[+*]$/g, '') || variable
}

/** In Google's path templates `*` is one segment and `**` is any number. */
function patternOf(segments: string): string {
  const wildcards: Record<string, string> = { '*': '[^/]+', '**': '.+' }
  return segments.replace(/\*\*?|[$()+.?[\\\]^|]/g, (mark) => wildcards[mark] ?? `\\${mark}`)
}

export function parsePathKey(pathKey: string): PathKey {
  const key: PathKey = { path: '', shape: '', variables: [], multiSegment: [], literalQuery: [], queryVariables: [] }
  const written = pathKey.trim()
  const template = /[?#&]/.test(written) ? takeQuery(written, key) : written
  key.path = (template.startsWith('/') ? template : `/${template}`).replace(VARIABLE, (_, variable: string) => {
    const name = variableName(variable)
    if (!key.variables.includes(name)) key.variables.push(name)
    const [, segments] = variable.split('=')
    if (segments ? /\/|\*\*/.test(segments) : name !== variable || /^\*+$/.test(name)) key.multiSegment.push(name)
    if (segments?.includes('/')) key.patterns = (key.patterns ?? new Map()).set(name, patternOf(segments))
    return `{${name}}`
  })
  key.shape = key.path.replace(VARIABLE, '{}')
  return key
}

/** Notes the query in `key`, and returns what stands before it. */
function takeQuery(pathKey: string, key: PathKey): string {
  const [address = ''] = pathKey.split('#', 1)
  const plain = address.replace(/\{[?&]([^{}]+)\}/g, (_, names: string) => {
    for (const name of names.split(',').map(variableName)) key.queryVariables.push({ name, variable: name })
    return ''
  })
  const [template = '', ...query] = plain.split('?')
  for (const part of query.flatMap((text) => text.split('&'))) {
    const [, name, variable] = /^([^={}]+)=\{([^{}]+)\}$/.exec(part) ?? []
    if (name && variable) key.queryVariables.push({ name, variable })
    else if (part) key.literalQuery.push(part)
  }
  return template
}
