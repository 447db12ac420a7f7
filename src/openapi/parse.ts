import { ToolsealError } from '../base/errors.js'
import { countKeyEndings, countWrittenMembers } from '../base/json.js'
import { type Locator, positionsIn } from '../config/positions.js'
import { LIMITS, overLimit, tooLarge } from './limits.js'
import type { SourceFile } from './node.js'
import { survey } from './survey.js'

const LOOKS_LIKE_JSON = /^\s*(\{\s*["/}]|\[\s*[{"\]])/
const LOOKS_LIKE_MARKUP = /^\s*<(?!<)/

/** How many values each mark can stand for. The YAML parser holds keys, and both ends of a collection, as values. */
const JSON_MARKS = { ',': 1, '[': 1, '{': 1 }
const YAML_MARKS = { ':': 2, ':\n': 1, ':\r': 1, '- ': 2, '-\n': 2, '-\r': 2, '? ': 2, ',': 2, '[': 2, '{': 2 }

/** Parses one file of a description, or an overlay, as JSON or YAML. */
export async function parseSource(content: string | Uint8Array, url: string, file?: string): Promise<SourceFile> {
  if (content.length > LIMITS.bytes) throw tooLarge(file)
  const text = typeof content === 'string' ? content.replace(/^\uFEFF/, '') : decode(content, file)
  if (!/\S/.test(text)) throw new ToolsealError('not-a-description', 'The file is empty.', { file })
  if (LOOKS_LIKE_MARKUP.test(text)) {
    const advice = 'If it is a documentation or sign-in page, use the JSON or YAML file that it links to.'
    throw new ToolsealError('not-a-description', `This is HTML or XML, not JSON or YAML. ${advice}`, { file })
  }
  if (text.trimStart().startsWith('```')) {
    throw new ToolsealError('syntax-error', 'The file is wrapped in a Markdown code fence. Remove the ``` lines.', {
      file,
    })
  }
  const isJson = LOOKS_LIKE_JSON.test(text)
  refuseTooManyValues(text, isJson, file)
  const value = await (isJson ? parseJson : parseYaml)(text, file)
  const findings = survey(value, text.length, file)
  const { members } = findings
  // JSON.parse keeps the last of a repeated key without a word. The YAML parser says where it is.
  if (isJson && members !== countKeyEndings(text) && members !== countWrittenMembers(text)) await parseYaml(text, file)
  return { url, file, value, text, ...findings }
}

/** Parses a file's text again, for its positions. YAML's parser reads JSON too, but loads and runs far slower. */
export async function positionsInSource(text: string): Promise<Locator> {
  return LOOKS_LIKE_JSON.test(text) ? (await import('./json-positions.js')).positionsInJson(text) : positionsIn(text)
}

export function decode(bytes: Uint8Array, file?: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw new ToolsealError('not-utf8', 'The file is not UTF-8 text. Save it as UTF-8.', { file })
  }
}

function refuseTooManyValues(text: string, isJson: boolean, file?: string): void {
  const [limit, marks] = isJson ? [LIMITS.jsonValues, JSON_MARKS] : [LIMITS.yamlValues, YAML_MARKS]
  if (text.length <= (isJson ? 2 * limit : limit / 2)) return
  let values = 0
  for (const [mark, worth] of Object.entries(marks)) {
    for (let at = text.indexOf(mark); at !== -1 && values <= limit; at = text.indexOf(mark, at + 1)) values += worth
  }
  if (values > limit) throw overLimit(`The file holds more than the limit of ${limit / 1e6} million values.`, { file })
}

async function parseJson(text: string, file?: string): Promise<unknown> {
  try {
    return JSON.parse(text)
  } catch {
    return (await import('./json-fault.js')).refuseJson(text, file)
  }
}

async function parseYaml(text: string, file?: string): Promise<unknown> {
  return (await import('./yaml.js')).parseYaml(text, file)
}
