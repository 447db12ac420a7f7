// What a path parameter's name, description and pattern say of the slashes in its value.
import type { Report } from '../base/errors.js'
import { isObject } from '../base/json.js'
import { listSome } from '../base/text.js'
import type { Tool } from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import type { Node } from '../openapi/node.js'
import type { Operation, Parameter } from '../openapi/types.js'
import { wordsOf } from './governance/verbs.js'

const FILE_NAME = /(?:^| )(?:(?:file|dir|folder|sub|full)?path(?: ?name)?|dir|directory)$/
const FILE_PROSE =
  /^(?:the |a )?(?:\w+ )?(?:(?:file|directory|folder) ?path|path (?:of|to) (?:the |a )?(?:file|dir|directory|folder))\b/
const REF_NAME = /(?:^| )(?:(?:ref|branch|tag)(?: ?name)?|base ?head|(?:commit|tree) ?ish)$/
const REF_PROSE =
  /^(?:the |a )?(?:git (?:ref|reference|branch|tag)|(?:branch|tag) name|name of (?:the |a )?(?:\w+ )?(?:branch|tag))\b/
/** `base` and `head` are branches where two are compared. */
const COMPARES = /\/(?:pulls?|compare|merges?)\//
const MOST_NAMED = 3

/** Whether a path parameter is plainly a file's path, or a ref, branch or tag. Clients write their slashes as they are. */
export function kindOfValue(
  description: Description,
  { path }: Operation,
  parameter: Parameter,
): 'file' | 'ref' | undefined {
  const { name, node, about } = parameter
  if (parameter.in !== 'path' || node.value['x-tool-multi-segment'] === false) return undefined
  const words = wordsOf(name).join(' ')
  const prose = wordsOf(about).join(' ')
  const isFile = FILE_NAME.test(words) || FILE_PROSE.test(prose)
  const isRef = REF_NAME.test(words) || REF_PROSE.test(prose) || (/^(?:base|head)$/.test(words) && COMPARES.test(path))
  if (!isFile && !isRef) return undefined
  const { type = 'string', enum: choices, format } = schemaOf(description, parameter)?.value ?? {}
  if (![type].flat().includes('string') || choices || format === 'uuid') return undefined
  return isFile ? 'file' : 'ref'
}

function schemaOf({ references }: Description, { schema }: Parameter): Node | undefined {
  if (!isObject(schema?.value)) return undefined
  const target = references.targetIfAny(schema.value.$ref, schema) ?? schema
  return isObject(target.value) ? (target as Node) : undefined
}

/**
 * A parameter whose pattern demands a slash is a resource's name, as `shelves/[^/]+` is, and this gives it with that
 * pattern on the whole value. An ARN or a URL is none: it is sent escaped. `fromKey` is the pattern in the path's key.
 */
export function asResourceName(
  description: Description,
  parameter: Parameter,
  fromKey?: string,
): Parameter | undefined {
  const schema = schemaOf(description, parameter)
  const pattern = schema?.value.pattern ?? fromKey
  if (typeof pattern !== 'string' || !(fromKey || demandsSlash(pattern))) return undefined
  // Unanchored, it would also take `shelves/7/admin`, which may be a route that nobody described.
  if (/^\^|\$$/.test(pattern)) return parameter
  const value = { type: 'string', ...schema?.value, pattern: `^(?:${pattern})$` }
  return { ...parameter, schema: { ...(schema ?? parameter.node), value } }
}

function demandsSlash(pattern: string): boolean {
  if (!pattern.includes('/')) return false
  let depth = 0
  let outside = ''
  for (const [token] of pattern.matchAll(/\\.|\[(?:\\.|[^\]\\])*\]?|./gs)) {
    if (token === '(') depth++
    if (token === ')') depth--
    if (depth === 0) outside += token.length === 1 ? token : /^\\[/:]$/.test(token) ? token[1] : 'x'
  }
  return /^\^?[^^/]+\/(?![?*]|\{0|\$?$)/.test(outside) && !/[|:]/.test(outside)
}

/** One note for the whole API, which may have hundreds of such parameters. */
export function adviseOnSlashes(tools: Tool[], report: Report): void {
  const names = tools.flatMap(({ http }) => http.slashed?.filter((name) => !http.multiSegment?.includes(name)) ?? [])
  if (names.length === 0) return
  const listed = listSome(
    [...new Set(names)].map((name) => `{${name}}`),
    MOST_NAMED,
  )
  const message = `A slash in ${listed} is sent as %2F. \`serve authz\` and the middleware cannot do that, and deny it unescaped unless the parameter has x-tool-multi-segment.`
  report({ severity: 'advice', code: 'slashes-escaped', message })
}
