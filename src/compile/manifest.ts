import type { Report } from '../base/errors.js'
import { compareText } from '../base/json.js'
import { builtWith } from '../config/built-with.js'
import { MANIFEST_FORMAT } from '../manifest/read.js'
import type { Api, Manifest, Tool, Withheld } from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import { ManifestSize } from '../openapi/limits.js'
import { at, placeOf, spellingOf } from '../openapi/node.js'
import { listOperations } from '../openapi/paths.js'
import { apiServers } from '../openapi/servers.js'
import type { Operation } from '../openapi/types.js'
import { reachableDefs } from '../schema/subschemas.js'
import type { Context } from './context.js'
import { Credentials } from './credentials.js'
import { flattenBody } from './flatten.js'
import { checkExtensions, createGovernance } from './governance/index.js'
import { nameOperations } from './names.js'
import { type Draft, draftOperation } from './operation.js'
import type { CompileOptions } from './options.js'
import { acceptOnlyJson } from './output.js'
import { reportOverlaps } from './overlaps.js'
import { reachedFrom } from './schema/definitions.js'
import { Schemas } from './schema/index.js'
import { Results } from './secrets/index.js'

/** Compiles a description that has been read. The manifest means nothing if an error was reported. */
export async function buildManifest(
  description: Description,

  options: CompileOptions,
  report: Report,
): Promise<Manifest> {
  const size = new ManifestSize()
  const context: Context = {
    description,
    options,
    size,
    report,
    schemas: new Schemas(description, size),
    credentials: new Credentials(description, options),
  }
  const api = describeApi(context)
  const operations = listOperations(description)
  checkExtensions(description.document, description.sources, operations, report)

  const governance = await createGovernance(context, new Results(context, operations))
  const names = nameOperations(operations, report)
  const sharesTemplate = findSharedTemplates(operations)
  const drafts = operations.map((operation, index) => {
    const name = names[index] as string
    const verdict = governance.judge(operation, name)
    return draftOperation(context, operation, {
      name,
      verdict,
      apiServers: api.servers,
      sharesTemplate: sharesTemplate(operation),
    })
  })
  context.schemas.convertDefinitions()
  withholdInvalid(drafts, context)
  refuseRepeatedNames(drafts, report)

  const published = drafts.filter(({ withheld }) => !withheld)
  const tools = published.map(({ tool }) => tool as Tool)
  for (const tool of tools) acceptOnlyJson(tool)
  let $defs = context.schemas.definitions.publish(
    published.map(({ usage }) => usage),
    description.document.source,
  )
  if (options.flattenBody) {
    for (const tool of tools) flattenBody(tool, $defs)
    $defs = reachableDefs(
      $defs,
      tools.flatMap(({ inputSchema, outputSchema, http: { omitted = [] } }) => [
        inputSchema,
        outputSchema ?? true,
        ...omitted.map(({ schema }) => schema ?? true),
      ]),
    )
  }
  for (const { tool, operation } of published) governance.attachConditions(tool as Tool, operation, $defs)
  governance.finish()

  const withheld = drafts.flatMap(({ route, name, withheld: reason }): Withheld[] =>
    reason ? [{ ...route, name, reason }] : [],
  )
  const digests = await builtWith(options)
  tools.sort((a, b) => compareText(a.name, b.name))
  const manifest: Manifest = {
    format: MANIFEST_FORMAT,
    api,
    tools,
    withheld,
    $defs,
    ...(digests && { builtWith: digests }),
  }
  reportOverlaps(manifest, drafts, report)
  return manifest
}

function describeApi({ description, options, credentials }: Context): Api {
  const { document, references, warn } = description
  const info = references.object(document, 'info') ?? { ...document, value: {} }
  const title = references.text(info, 'title') ?? ''
  const version = spellingOf(info.value, 'version') ?? references.text(info, 'version') ?? ''
  if (typeof info.value.version === 'number')
    warn(
      'number-for-text',
      `The version is a number, and is read as "${version}". Put it in quotes.`,
      at(info, 'version'),
    )
  const id =
    options.id ??
    (title
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join('-') ||
      'api')
  return {
    id,
    title,
    version,
    servers: apiServers(description),
    credentials: credentials.shared,
    ...(credentials.impersonation.length > 0 && { impersonation: credentials.impersonation }),
  }
}

function findSharedTemplates(operations: Operation[]): (operation: Operation) => boolean {
  const keys = new Map(operations.map((operation) => [operation, `${operation.method} ${operation.key.shape}`]))
  const counts = new Map<string | undefined, number>()
  for (const key of keys.values()) counts.set(key, (counts.get(key) ?? 0) + 1)
  return (operation) => counts.get(keys.get(operation)) !== 1
}

/** An operation that cannot be compiled faithfully fails the build, or is withheld if the user said so. */
function withholdInvalid(drafts: Draft[], { options, report }: Context): void {
  const severity = options.skipInvalid ? 'warning' : 'error'
  const advice = options.skipInvalid ? 'It is withheld.' : 'Mend it, or withhold it with --skip-invalid.'
  const failed: Draft[] = []
  for (const draft of drafts) {
    const { usage, operation } = draft
    const errors =
      usage.errors.length > 0 ? usage.errors : [...usage.uses].flatMap(({ failure }) => failure ?? []).slice(0, 1)
    if (draft.withheld || errors.length === 0) continue
    draft.withheld = 'invalid'
    failed.push(draft)
    for (const problem of errors.flatMap(({ diagnostics }) => diagnostics)) {
      report({
        ...problem,
        severity,
        message: `${operation.method} ${operation.pathKey} (${draft.name}): ${problem.message} ${advice}`,
      })
    }
  }
  // Each operation named its first problem among the shared schemas. The rest are listed once.
  const named = new Set(
    failed.flatMap(({ usage }) =>
      usage.errors.length > 0 ? [] : [...usage.uses].flatMap(({ failure }) => failure ?? []).slice(0, 1),
    ),
  )
  for (const { errors } of reachedFrom(failed.map(({ usage }) => usage))) {
    for (const error of errors)
      if (!named.has(error)) for (const problem of error.diagnostics) report({ ...problem, severity })
  }
}

function refuseRepeatedNames(drafts: Draft[], report: Report): void {
  const owners = new Map<string, Operation>()
  for (const { name, operation } of drafts) {
    const owner = owners.get(name)
    owners.set(name, operation)
    if (!owner) continue
    const message = `The tool name "${name}" is given to ${owner.method} ${owner.pathKey} too. Choose another.`
    report({ severity: 'error', code: 'name-taken', message, ...placeOf(operation.node) })
  }
}
