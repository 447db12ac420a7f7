import { createReadStream, realpathSync, statSync } from 'node:fs'
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { formatPlace, messageOf, ToolsealError } from '../base/errors.js'
import { causeOf, readBytes } from '../base/files.js'
import { fetchFile, readAll, shownUrl } from './fetch.js'
import { LIMITS, overLimit, tooLarge } from './limits.js'
import type { SourceFile } from './node.js'
import { decode, parseSource } from './parse.js'
import { documentUrl, type SourceFiles } from './references.js'
import { survey } from './survey.js'

/** Where the references of a description may lead. */
interface LoadOptions {
  root?: string
  allowOrigins?: string[]
  onFile?: (path: string) => unknown
}

/** Reads the file that the user named: a path, an HTTP URL, or `-` for standard input. */
export async function loadSource(location: string, what: string, options: LoadOptions): Promise<SourceFile> {
  if (/^https?:\/\//i.test(location)) {
    if (!URL.canParse(location)) throw new ToolsealError('fetch-failed', `The URL of ${what} is not valid.`)
    const first = new URL(location)
    const origins = [first.origin, `https://${first.host}`, ...allowedOrigins(options)]
    const { bytes, url } = await fetchFile(first, ({ origin }) => origins.includes(origin))
    return parseSource(bytes, url.href, shownUrl(url))
  }
  if (location !== '-') await options.onFile?.(location)
  const file = location === '-' ? 'standard input' : location
  const bytes = location === '-' ? await readAll(process.stdin, file) : await readLimited(location, what)
  return parseSource(bytes, pathToFileURL(resolve(location)).href, file)
}

function readLimited(file: string, what: string): Uint8Array | Promise<Uint8Array> {
  let stats: ReturnType<typeof statSync>
  try {
    stats = statSync(file)
  } catch {
    return readBytes(file, what)
  }
  if (stats.size > LIMITS.bytes) throw tooLarge(file)
  // A pipe or a device does not tell its size.
  return stats.isFile() || stats.isDirectory() ? readBytes(file, what) : readAll(createReadStream(file), file)
}

function allowedOrigins({ allowOrigins = [] }: LoadOptions): string[] {
  return allowOrigins.map((origin) => {
    if (/^https?:\/\//i.test(origin) && URL.canParse(origin)) return new URL(origin).origin
    throw new ToolsealError('usage', `"${origin}" is not an origin. Write it like https://schemas.example.com.`)
  })
}

/** Reads every file that the root leads to. A file that cannot be had is an error only for what refers to it. */
export async function loadReferenced(root: SourceFile, options: LoadOptions): Promise<SourceFiles> {
  const sources = new Map<string, SourceFile | ToolsealError>([[root.url, root]])
  if (root.outsideReferences.length === 0) return sources
  const read = referenceReader(root, options)
  const started = new Set([root.url])
  let size = root.text?.length ?? 0

  // The parser crawls just the references of each file, so that its own reading of `$id` and examples plays no part.
  const referencesOf = ({ outsideReferences, url }: SourceFile): { $ref?: string }[] =>
    [...new Set(outsideReferences.map((reference) => documentUrl(reference, url)))]
      // A file from the network never names a local one.
      .filter((target) => target && (url.startsWith('file:') || !target.startsWith('file:')))
      .map(($ref) => ({ $ref }))

  async function visit(url: string): Promise<object> {
    if (started.has(url)) return []
    if (started.add(url).size > LIMITS.files) throw overLimit(`The description has over ${LIMITS.files} files.`)
    try {
      const { bytes, file } = await read(new URL(url))
      size += bytes.length
      if (size > LIMITS.bytes) throw tooLarge(root.file)
      const source = /\.(md|txt|html)$/i.test(file) ? textSource(bytes, url, file) : await parseSource(bytes, url, file)
      sources.set(url, source)
      return referencesOf(source)
    } catch (error) {
      if (size > LIMITS.bytes) throw error
      const [problem] = error instanceof ToolsealError ? error.diagnostics : []
      const place = problem?.line ? `${formatPlace(problem)}: ` : ''
      const code = error instanceof ToolsealError ? error.code : 'reference-unresolved'
      sources.set(url, new ToolsealError(code, place + messageOf(error)))
      return []
    }
  }

  // One file at a time keeps open files, connections and memory bounded.
  let queue: Promise<object> = Promise.resolve([])
  const { $RefParser } = await import('@apidevtools/json-schema-ref-parser')
  await new $RefParser()
    .resolve(root.url, referencesOf(root) as object, {
      resolve: {
        file: false,
        http: false,
        guarded: {
          order: 1,
          canRead: true,
          read: ({ reference, url }: { reference?: string; url: string }) =>
            (queue = queue.then(() => visit(reference ?? url))),
        },
      },
      parse: {
        json: false,
        yaml: false,
        text: false,
        binary: false,
        parsed: { order: 1, canParse: true, allowEmpty: true, parse: ({ data }: { data: unknown }) => data },
      },
    })
    // Throws our own error for a limit, which the parser would wrap.
    .finally(() => queue)
  return sources
}

function textSource(bytes: Uint8Array, url: string, file: string): SourceFile {
  const value = decode(bytes, file).replaceAll('\r\n', '\n')
  return { url, file, value, ...survey(value, value.length) }
}

function referenceReader(
  root: SourceFile,
  options: LoadOptions,
): (url: URL) => Promise<{ bytes: Uint8Array; file: string }> {
  const home = new URL(root.url)
  const origins = [...allowedOrigins(options), ...(home.protocol === 'file:' ? [] : [home.origin])]
  const mayFetch = ({ origin }: URL): boolean => origins.includes(origin)
  const folder = home.protocol === 'file:' ? realFolder(options.root ?? dirname(fileURLToPath(home))) : undefined
  return async (url) => {
    if (mayFetch(url)) return { bytes: (await fetchFile(url, mayFetch)).bytes, file: shownUrl(url) }
    if (/^https?:$/.test(url.protocol))
      throw refused(`It is on another origin. To fetch it, pass --allow-origin ${url.origin}.`)
    if (url.protocol !== 'file:' || folder === undefined)
      throw refused('This description cannot refer to such an address.')
    const file = relative('.', fileURLToPath(url))
    await options.onFile?.(file)
    const outside = refused("It is outside the description's folder. To allow that, name a wider one with --root.")
    let real: string
    try {
      real = realpathSync.native(file)
    } catch (error) {
      throw new ToolsealError('reference-unresolved', `Cannot read ${file}: ${causeOf(error)}.`)
    }
    const inside = relative(folder, real)
    if (inside.split(sep)[0] === '..' || isAbsolute(inside)) throw outside
    if (!statSync(real).isFile()) throw refused('It is not a file.')
    return { bytes: await readLimited(real, file), file }
  }
}

function realFolder(folder: string): string {
  try {
    return realpathSync.native(folder)
  } catch (error) {
    throw new ToolsealError('file-unreadable', `Cannot read the root folder: ${causeOf(error)}.`, { file: folder })
  }
}

function refused(cause: string): ToolsealError {
  return new ToolsealError('reference-refused', cause)
}
