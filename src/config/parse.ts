import { messageOf, type Place, ToolsealError } from '../base/errors.js'
import { pointerKeys } from '../base/json.js'

export interface ParsedConfig {
  value: unknown
  locate(pointer: string): Pick<Place, 'line' | 'column'>
}

/** JSON is read as YAML, which refuses a repeated key and knows where each value stands. */
export async function parseConfig(bytes: Uint8Array, format: 'yaml' | 'toml', file: string): Promise<ParsedConfig> {
  // The parsers' own messages quote the file, which may hold a secret, so only their causes are passed on.
  const refuse = (cause: string, place?: Place): never => {
    throw new ToolsealError('config-syntax', `The configuration cannot be parsed: ${cause}.`, { file, ...place })
  }
  let text: string
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    return refuse('it is not UTF-8')
  }
  return format === 'toml' ? parseToml(text, refuse) : parseYaml(text, refuse)
}

type Refuse = (cause: string, place?: Place) => never

async function parseToml(text: string, refuse: Refuse): Promise<ParsedConfig> {
  const { parse } = await import('smol-toml')
  try {
    return { value: parse(text), locate: () => ({}) }
  } catch (error) {
    const { line, column } = error as Place
    return refuse(messageOf(error).replace(/^Invalid TOML document: |\n.*/gs, ''), { line, column })
  }
}

async function parseYaml(text: string, refuse: Refuse): Promise<ParsedConfig> {
  const { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } = await import('yaml')
  const lineCounter = new LineCounter()
  const document = parseDocument(text, { lineCounter, schema: 'core', merge: true, stringKeys: true })
  const placeAt = (offset: number): Place => {
    const { line, col } = lineCounter.linePos(offset)
    return { line, column: col }
  }
  const [fault] = [...document.errors, ...document.warnings]
  if (fault)
    refuse(`${fault.code.toLowerCase().replaceAll('_', ' ')}${ADVICE[fault.code] ?? ''}`, placeAt(fault.pos[0]))

  function locate(pointer: string): Place {
    let node: unknown = document.contents
    let marker = node
    for (const key of pointerKeys(pointer)) {
      const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.value === key) : undefined
      node = isSeq(node) ? node.items[Number(key)] : pair?.value
      marker = pair?.key ?? node ?? marker
    }
    return isNode(marker) && marker.range ? placeAt(marker.range[0]) : {}
  }

  try {
    return { value: document.toJS() ?? {}, locate }
  } catch {
    return refuse(`an alias has no anchor or is used too often${ADVICE.BAD_ALIAS}`)
  }
}

const ADVICE: Record<string, string> = {
  BAD_ALIAS: '. Put quotes around a pattern that starts with *',
  TAG_RESOLVE_FAILED: '. Put quotes around a value that starts with !',
}
