import { type Command, InvalidArgumentError, Option } from 'commander'
import { outputPath, print, printJson } from '../output.js'
import { wholeNumber } from '../trust-options.js'

interface Flags {
  port?: number
  out?: string
  json?: boolean
}

export function addPlayground(parent: Command): void {
  parent
    .command('playground')
    .description('compile and verify in a browser page, served on loopback')
    .option('--port <n>', 'the port on 127.0.0.1 (default: a free one)', parsePort)
    .addOption(
      new Option('--out <dir>', 'write the page into this folder for hosting, and exit')
        .argParser(outputPath)
        .conflicts('port'),
    )
    .action(playground)
}

async function playground({ port = 0, out, json }: Flags): Promise<void> {
  const { copyPlayground, servePlayground } = await import('../playground.js')
  if (out !== undefined) {
    const files = await copyPlayground(out)
    return json ? printJson({ files }) : print(`Wrote ${files.join(' and ')}.`)
  }
  const url = await servePlayground(port)
  return json ? printJson({ url }) : print(`The playground is at ${url}`, 'Press Ctrl+C to stop.')
}

function parsePort(text: string): number {
  if (wholeNumber(text) > 65535) throw new InvalidArgumentError('A port is at most 65535.')
  return Number(text)
}
