import optionsSchema from '../../schemas/options/CompileOptions.json' with { type: 'json' }
import { type Diagnostic, messageOf, type Report, ToolsealError, throwOnErrors } from '../base/errors.js'
import { checkOptions, refuseOption } from '../base/options.js'
import { manifestBytes } from '../manifest/bytes.js'
import { openDescription, requireDescription } from '../openapi/description.js'
import { LIMITS } from '../openapi/limits.js'
import { locate } from '../openapi/locate.js'
import { parseSource } from '../openapi/parse.js'
import type { Sources } from '../openapi/references.js'
import { survey } from '../openapi/survey.js'
import type { Source } from '../openapi/types.js'
import { buildManifest } from './manifest.js'
import type { CompileOptions, CompileResult } from './options.js'

const IN_MEMORY = 'memory:/description'

/**
 * Compiles a description in one piece: JSON or YAML, as text or bytes, or an already parsed object. It reads no file
 * and makes no request. It throws a `ToolsealError` whose `diagnostics` hold every problem found.
 *
 * @example
 * const { manifest, bytes, diagnostics } = await compile(yamlText, { includeDeprecated: true })
 */
export async function compile(
  description: string | Uint8Array | object,
  options: CompileOptions = {},
): Promise<CompileResult> {
  checkOptions(options, optionsSchema)
  if (typeof description === 'string' && /^\S+\.(json|ya?ml)$/i.test(description.slice(0, 4096))) {
    refuseOption('`compile` takes the description itself. For a path or a URL, use `compileFile`.')
  }
  const isParsed = typeof description !== 'string' && !(description instanceof Uint8Array)
  const source = await parseSource(isParsed ? asJson(description) : description, IN_MEMORY)
  if (isParsed) source.text = undefined
  return compileSource(source, options, async (root) => new Map([[root.url, root]]))
}

/** Going through JSON leaves the caller's object alone, and holds it to the same rules as a file. */
function asJson(description: object): string {
  try {
    return JSON.stringify(description) ?? ''
  } catch (error) {
    throw new ToolsealError(
      'not-a-description',
      `The description cannot be written as JSON: ${messageOf(error).split('\n')[0]}.`,
    )
  }
}

export async function compileSource(
  written: Source,
  options: CompileOptions,
  loadReferenced: (root: Source) => Promise<Sources>,
): Promise<CompileResult> {
  const diagnostics: Diagnostic[] = []
  const report = withoutRepeats(diagnostics)
  requireDescription(written)
  const root = options.overlays?.length ? await overlaid(written, options.overlays, report) : written
  const description = openDescription(root, await loadReferenced(root), report)

  const manifest = await buildManifest(description, options, report).catch((error: unknown) => {
    if (!(error instanceof ToolsealError)) throw error
    error.diagnostics.forEach(report)
  })
  await locate(diagnostics, [...description.sources, ...(options.overlays ?? [])])
  throwOnErrors(diagnostics)
  return resultOf(manifest as CompileResult['manifest'], diagnostics)
}

function resultOf(manifest: CompileResult['manifest'], diagnostics: Diagnostic[]): CompileResult {
  let bytes: Uint8Array | undefined
  return {
    manifest,
    diagnostics,
    get bytes(): Uint8Array {
      bytes ??= manifestBytes(manifest)
      return bytes
    },
  }
}

async function overlaid(
  source: Source,
  overlays: NonNullable<CompileOptions['overlays']>,
  report: Report,
): Promise<Source> {
  const { applyOverlays, withholdRemoved } = await import('../openapi/overlay.js')
  const original = requireDescription(source)
  const value = withholdRemoved(original, applyOverlays(original, overlays, report))
  const { members: _, ...findings } = survey(value, source.text?.length ?? Number.POSITIVE_INFINITY, source.file)
  return { ...source, ...findings, value }
}

/** A shared part of a description is met once for each use, and should be reported once. */
function withoutRepeats(diagnostics: Diagnostic[]): Report {
  const seen = new Set<string>()
  const counts = { error: 0, warning: 0, advice: 0 }
  return (diagnostic) => {
    const { size } = seen
    if (counts[diagnostic.severity] >= LIMITS.diagnostics) return
    if (seen.add(`${diagnostic.severity} ${diagnostic.file} ${diagnostic.pointer} ${diagnostic.message}`).size === size)
      return
    counts[diagnostic.severity]++
    diagnostics.push(diagnostic)
  }
}
