import { existsSync } from 'node:fs'
import { createServer } from 'node:http'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { type Command, Option } from 'commander'
import { ToolsealError } from '../../base/errors.js'
import { readBytes, writeAtomically } from '../../base/files.js'
import { listen } from '../../gateway/http/serve.js'
import { outputPath, wholeNumber } from '../flags/values.js'
import { type OutputFlags, print, printJson } from '../output.js'

const PAGE = 'index.html'
const MEDIA_TYPES = { [PAGE]: 'text/html', 'playground-licenses.txt': 'text/plain' }
const GENERATOR = '<meta name="generator" content="toolseal playground"'

interface Flags extends OutputFlags {
  port?: number
  out?: string
}

export function define(command: Command): void {
  command
    .option('--port <n>', 'the port on 127.0.0.1 (default: a free one)', wholeNumber(0, 65535))
    .addOption(
      new Option('--out <dir>', 'write the page into this folder for hosting, and exit')
        .argParser(outputPath)
        .conflicts('port'),
    )
    .action(playground)
}

async function playground({ port = 0, out, json }: Flags): Promise<void> {
  if (out !== undefined) {
    const files = await copyPlayground(out)
    return json ? printJson({ files }) : print(`Wrote ${files.join(' and ')}.`)
  }
  const url = await servePlayground(port)
  return json ? printJson({ url }) : print(`The playground is at ${url}`, 'Press Ctrl+C to stop.')
}

function playgroundFiles(): { name: string; type: string; bytes: Uint8Array }[] {
  // By the package's own name, because the bundler decides where this module lands.
  const folder = join(createRequire(import.meta.url).resolve('toolseal/package.json'), '../dist/playground')
  return Object.entries(MEDIA_TYPES).map(([name, type]) => {
    return { name, type, bytes: readBytes(join(folder, name), 'the playground') }
  })
}

/** Serves the page on loopback until the process ends, and returns its URL. */
async function servePlayground(port: number): Promise<string> {
  const files = playgroundFiles()
  const server = createServer(({ url = '' }, response) => {
    const [path] = url.split('?')
    const file = files.find(({ name }) => `/${name}` === (path === '/' ? `/${PAGE}` : path))
    if (!file) return response.writeHead(404).end()
    return response.writeHead(200, { 'content-type': `${file.type}; charset=utf-8` }).end(file.bytes)
  })
  return `${await listen(server, { host: '127.0.0.1', port })}/`
}

/** Returns the files written. It replaces an earlier playground, and no other page. */
async function copyPlayground(folder: string): Promise<string[]> {
  const page = join(folder, PAGE)
  if (existsSync(page) && !Buffer.from(readBytes(page, 'the page in the way')).includes(GENERATOR)) {
    throw new ToolsealError('file-exists', 'This page is not a playground. Choose another folder.', { file: page })
  }
  const files = playgroundFiles()
  for (const { name, bytes } of files) await writeAtomically(join(folder, name), bytes)
  return files.map(({ name }) => join(folder, name))
}
