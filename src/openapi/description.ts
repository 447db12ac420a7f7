import type { WarningCode } from '../base/codes.js'
import { type Report, ToolsealError } from '../base/errors.js'
import { compareText, isObject, type JsonObject, textOf } from '../base/json.js'
import { at, type Node, placeOf, type SourceFile } from './node.js'
import { References, type SourceFiles } from './references.js'

/** A description that has been read, with what every reader of its parts needs. */
export interface Description {
  document: Node
  /** The document, then the other files that have components of their own, by URL. */
  documents: Node[]
  /** `3.1` stands for 3.2 too: they read alike, and differ only in what they may hold. */
  version: '2.0' | '3.0' | '3.1'
  references: References
  /** Every file that could be read. */
  sources: SourceFile[]
  warn(code: WarningCode, message: string, node: Node<unknown>): void
}

const VERSIONS: Record<string, Description['version']> = { '2.0': '2.0', '3.0': '3.0', '3.1': '3.1', '3.2': '3.1' }

const OTHER_FORMATS: [name: string, fits: (value: JsonObject) => boolean][] = [
  ['a Postman collection. Convert it to OpenAPI first', (value) => Array.isArray(value.item) || 'collection' in value],
  ['an AsyncAPI description', (value) => 'asyncapi' in value],
  ['an overlay. Pass it with --overlay', (value) => 'overlay' in value],
  ['a Toolseal manifest', (value) => textOf(value.format).startsWith('toolseal.')],
  ['a Toolseal configuration. Pass it with --config', (value) => 'spec' in value],
  ['a Swagger 1 description. Convert it to OpenAPI first', (value) => 'swaggerVersion' in value],
]

export function openDescription(root: SourceFile, sources: SourceFiles, report: Report): Description {
  const warn: Description['warn'] = (code, message, node) =>
    report({ severity: 'warning', code, message, ...placeOf(node) })
  const document = { value: requireDescription(root), source: root, pointer: '' }
  const declared = at(document, 'openapi' in document.value ? 'openapi' : 'swagger')
  const [, major, minor = '0'] = /^v?(\d+)(?:\.(\d+))?(?:$|[.-])/.exec(textOf(declared.value).trim()) ?? []
  const version = VERSIONS[`${major}.${minor}`]
  if (!version) {
    const message = `Version "${textOf(declared.value)}" is not supported. Toolseal reads Swagger 2.0 and OpenAPI 3.0 to 3.2.`
    throw new ToolsealError('unsupported-version', message, placeOf(declared))
  }
  if (typeof declared.value !== 'string')
    warn('number-for-text', 'The version is a number. Put it in quotes.', declared)
  const readable = [...sources.values()]
    .filter((source): source is SourceFile => !(source instanceof ToolsealError))
    .sort((a, b) => compareText(a.url, b.url))
  const others = readable.flatMap((source): Node[] => {
    const { value } = source
    const hasComponents =
      source !== root && isObject(value) && (value.components ?? value.definitions ?? value.securityDefinitions)
    return hasComponents ? [{ value, source, pointer: '' }] : []
  })
  const references = new References(sources)
  return { document, documents: [document, ...others], sources: readable, version, references, warn }
}

export function requireDescription({ value, file }: SourceFile): JsonObject {
  if (isObject(value) && ('openapi' in value || 'swagger' in value)) return value
  const other = isObject(value) ? OTHER_FORMATS.find(([, fits]) => fits(value)) : undefined
  const cause = other ? `it is ${other[0]}` : 'it has no `openapi` or `swagger` version at its top'
  throw new ToolsealError('not-a-description', `This is not an OpenAPI description: ${cause}.`, { file })
}

/** One kind of component of each file, under `components` or under Swagger 2.0's name for it. */
export function componentMaps({ documents, references }: Description, kind: 'schemas' | 'securitySchemes'): Node[] {
  return documents.flatMap((document) => {
    const components = references.object(document, 'components')
    const swaggerKey = kind === 'schemas' ? 'definitions' : 'securityDefinitions'
    return (components && references.object(components, kind)) ?? references.object(document, swaggerKey) ?? []
  })
}
