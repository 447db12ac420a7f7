// A wide net for secrets in a description's responses. It shares no code and no word list with the compiler.
const NAME =
  /pass(?!enger|port|ed|ive|through)|pwd|secret|token|key(?!word)|credential|cred$|^auth$|authorization$|jwt|otp|psk|salt|cookie|connection.?str|dsn$|cv[cv]|card.?n|^pan$|(^|_)pin|sas|signature$|hash$/i
const PROSE =
  /password|secret|credential|passphrase|(api|access|private|auth\w*|bearer) (key|token)|\bsensitive|confidential/i
const DEEPEST = 6
const MOST_SCHEMAS = 2000

function follow(document, value) {
  for (let hops = 0; typeof value?.$ref === 'string' && hops < 20; hops++) {
    const keys = value.$ref.split('/').slice(1)
    value = keys.reduce((held, key) => held?.[decodeURIComponent(key).replaceAll('~1', '/')], document)
  }
  return value ?? {}
}

/** The text fields of an operation's success responses, nearest the top first. A shared schema is entered once. */
export function textFields(document, operation) {
  const queue = Object.entries(operation.responses ?? {})
    .filter(([status]) => status.startsWith('2'))
    .flatMap(([, response]) => Object.values(follow(document, response).content ?? {}))
    .map(({ schema }) => ({ written: schema, path: [], holder: '' }))
  const entered = new Set()
  const fields = new Map()
  for (const { written, path, holder, told } of queue) {
    const schema = follow(document, written)
    const about = told ?? written?.description ?? schema.description ?? written?.allOf?.[1]?.description
    if (schema.type === 'string' && !schema.enum && !/^date/.test(schema.format) && path.length > 0) {
      const isFlagged = schema.format === 'password' || schema['x-ms-secret'] === true
      fields.set(path.join('.'), {
        path,
        holder,
        about: String(about ?? '')
          .replace(/<[^>]*>|\s+/g, ' ')
          .trim(),
        isFlagged,
      })
    }
    if (entered.size > MOST_SCHEMAS || path.length > DEEPEST || (schema.properties && entered.has(schema))) continue
    if (queue.length > 20 * MOST_SCHEMAS) continue
    if (schema.properties) entered.add(schema)
    const own = written?.$ref?.split('/').at(-1)
    for (const member of [schema.allOf, schema.anyOf, schema.oneOf, schema.items].flat().filter(Boolean))
      queue.push({ written: member, path, holder, told: about })
    for (const [name, member] of Object.entries(schema.properties ?? {}))
      queue.push({ written: member, path: [...path, name], holder: own ?? path.at(-1) ?? '' })
  }
  return [...fields.values()]
}

export function isSuspect({ path, about, isFlagged }) {
  return isFlagged || NAME.test(path.at(-1)) || PROSE.test(about.slice(0, 200))
}
