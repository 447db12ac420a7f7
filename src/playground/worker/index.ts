import { expose } from 'comlink'
import { sha256 } from '../../base/digest.js'
import { type Diagnostic, messageOf, ToolsealError } from '../../base/errors.js'
import { visibleJson } from '../../base/visible.js'
import { compile } from '../../compile/compile.js'
import type { CompileOptions } from '../../compile/options.js'
import { createExporter, createReport, type ExportOptions, exportTools, type Report } from '../../export/index.js'
import { argumentRows, policyRows, reasonRow, requestRows } from '../../export/wording.js'
import { parseManifest } from '../../manifest/read.js'
import type { Manifest, Tool } from '../../manifest/types.js'
import { LIMITS, tooLarge } from '../../openapi/limits.js'
import { type VerifiedSeal, verifyManifest } from '../../verify/index.js'
import { createFinder, type ToolPage, type ToolQuery } from './rows.js'

/** A failure is returned as data, because an error thrown across threads keeps only its message. */
export type Result<T> = { ok: true; value: T } | { ok: false; diagnostics: Diagnostic[] }

export interface Settings extends CompileOptions {
  descriptionLimit?: number
}

export interface Compiled {
  report: Report
  diagnostics: Diagnostic[]
  manifest: Blob
  digest: string
}

export interface ToolDetails {
  description: string
  /** The rows that `toolseal inspect` prints, by table. */
  tables: Record<'policy' | 'reasons' | 'arguments' | 'request', string[][]>
  inputSchema: string
}

export interface Exported {
  /** What `toolseal export` prints. */
  file: Blob
  tools: number
  diagnostics: Diagnostic[]
}

/** A worker compiles one description and keeps its manifest, of which the page asks for a little at a time. */
let session: { manifest: Manifest; descriptionLimit?: number; find(query: ToolQuery): ToolPage }

const api = { open, findTools, describeTool, exportAs, verify }
export type WorkerApi = typeof api

expose(api)

function open(description: File, { descriptionLimit, ...options }: Settings): Promise<Result<Compiled>> {
  return resultOf(async () => {
    if (description.size > LIMITS.bytes) throw tooLarge()
    const { bytes, diagnostics } = await compile(await bytesOf(description), options)
    // Read back as the command line reads it, so that exports have their keys in the same order.
    const manifest = parseManifest(bytes)
    session = { manifest, descriptionLimit, find: createFinder(manifest.tools) }
    const report = createReport(manifest, { descriptionLimit })
    return { report, diagnostics, manifest: jsonFile(bytes as Uint8Array<ArrayBuffer>), digest: await sha256(bytes) }
  })
}

function findTools(query: ToolQuery): ToolPage {
  return session.find(query)
}

function describeTool(name: string): ToolDetails {
  const { manifest } = session
  const tool = manifest.tools.find((candidate) => candidate.name === name) as Tool
  return {
    description: tool.description,
    tables: {
      policy: policyRows(tool),
      reasons: tool.policy.reasons.map(reasonRow),
      arguments: argumentRows(manifest, tool),
      request: requestRows(manifest, tool),
    },
    inputSchema: visibleJson(createExporter(manifest, { format: 'mcp' }).inline(tool.inputSchema), 2),
  }
}

function exportAs(options: ExportOptions): Promise<Result<Exported>> {
  return resultOf(() => {
    const { manifest, descriptionLimit } = session
    const { tools, diagnostics } = exportTools(manifest, { ...options, descriptionLimit })
    return { file: jsonFile(visibleJson(tools, 2), '\n'), tools: tools.length, diagnostics }
  })
}

function jsonFile(...parts: BlobPart[]): Blob {
  return new Blob(parts, { type: 'application/json' })
}

function verify(manifest: File, seal: File, key: File): Promise<Result<VerifiedSeal>> {
  return resultOf(async () =>
    verifyManifest(await bytesOf(manifest), await bytesOf(seal), { trust: await bytesOf(key) }),
  )
}

async function bytesOf(file: File): Promise<Uint8Array> {
  try {
    return new Uint8Array(await file.arrayBuffer())
  } catch {
    const message = 'Cannot read the file: it is a folder, or has changed since it was chosen. Choose it again.'
    throw new ToolsealError('file-unreadable', message, { file: file.name })
  }
}

async function resultOf<T>(work: () => T | Promise<T>): Promise<Result<T>> {
  try {
    return { ok: true, value: await work() }
  } catch (error) {
    const { diagnostics } = error instanceof ToolsealError ? error : new ToolsealError('unexpected', messageOf(error))
    return { ok: false, diagnostics }
  }
}
