import { messageOf, type Place, ToolsealError } from '../base/errors.js'

/** The parsers' own messages quote the file, which may hold a secret, so only their causes are passed on. */
export function syntaxError(cause: string, place: Place): ToolsealError {
  return new ToolsealError('config-syntax', `The configuration cannot be parsed: ${cause}.`, place)
}

export async function parseToml(text: string, file: string): Promise<unknown> {
  const { parse } = await import('smol-toml')
  try {
    return parse(text)
  } catch (error) {
    const { line, column } = error as Place
    throw syntaxError(messageOf(error).replace(/^Invalid TOML document: |\n.*/gs, ''), { file, line, column })
  }
}

const QUOTE_STARS = 'Put quotes around a pattern that starts with *'

/** The usual slips, by the parser's code. */
const CAUSES: Record<string, string> = {
  BAD_ALIAS: `an alias has no name. ${QUOTE_STARS}`,
  BLOCK_AS_IMPLICIT_KEY:
    'a mapping starts in the middle of a line. Check the indentation, and quote a value with ": " in it',
  MULTILINE_IMPLICIT_KEY: 'a key has no colon and plain space after it',
  TAG_RESOLVE_FAILED: 'a tag is unknown. Put quotes around a value that starts with !',
  UNEXPECTED_TOKEN: `this character cannot stand here. Inside [ ] or { }, quote a value with \${…} or {…} in it`,
}

/** JSON is read as YAML too, which refuses a repeated key. */
export async function parseYaml(text: string, file: string): Promise<unknown> {
  const { parseDocument } = await import('yaml')
  const document = parseDocument(text, { schema: 'core', merge: true, stringKeys: true })
  const [fault] = [...document.errors, ...document.warnings]
  if (fault) {
    const cause = CAUSES[fault.code] ?? fault.code.toLowerCase().replaceAll('_', ' ')
    throw syntaxError(cause, { file, line: fault.linePos?.[0].line, column: fault.linePos?.[0].col })
  }
  try {
    return document.toJS() ?? {}
  } catch {
    throw syntaxError(`an alias has no anchor, or is used too often. ${QUOTE_STARS}`, { file })
  }
}
