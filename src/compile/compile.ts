import optionsSchema from '../../schemas/options/CompileOptions.json' with { type: 'json' }
import { type Diagnostic, messageOf, ToolsealError, throwOnErrors } from '../base/errors.js'
import { checkOptions, refuseOption } from '../base/options.js'
import { manifestBytes } from '../manifest/bytes.js'
import { openDescription, requireDescription } from '../openapi/description.js'
import type { SourceFile } from '../openapi/node.js'
import { parseSource } from '../openapi/parse.js'
import type { SourceFiles } from '../openapi/references.js'
import { addPositions, withoutRepeats } from './diagnostics.js'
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
    const [cause] = messageOf(error).split('\n')
    throw new ToolsealError('not-a-description', `The description cannot be written as JSON: ${cause}.`)
  }
}

export async function compileSource(
  written: SourceFile,
  options: CompileOptions,
  loadReferenced: (root: SourceFile) => Promise<SourceFiles>,
): Promise<CompileResult> {
  const diagnostics: Diagnostic[] = []
  const report = withoutRepeats(diagnostics)
  requireDescription(written)
  const root = options.overlays?.length
    ? (await import('../openapi/overlay.js')).overlaySource(written, options.overlays, report)
    : written
  const description = openDescription(root, await loadReferenced(root), report)

  const manifest = await buildManifest(description, options, report).catch((error: unknown) => {
    if (!(error instanceof ToolsealError)) throw error
    error.diagnostics.forEach(report)
  })
  await addPositions(diagnostics, [...description.sources, ...(options.overlays ?? [])])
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
