import { fstatSync, writeFileSync } from 'node:fs'
import { type Diagnostic, formatPlace } from '../base/errors.js'
import { causeOf } from '../base/files.js'
import { visible, visibleJson } from '../base/visible.js'

/** Exit 0 is yes, 1 a considered no, 2 bad input or usage. */
export const EXIT_NO = 1
export const EXIT_BAD_INPUT = 2

/** Every command takes `--json`. */
export interface OutputFlags {
  json?: boolean
}

const SHOWN_OF_A_KIND = { error: 20, warning: 3, advice: 1 }

/** Makes a failed write of the result a failure of the process. */
export function watchOutput(): void {
  // To a file, Node writes each piece once and ignores a short write. `writeFileSync` goes on, and so meets the cause.
  if (fstatSync(1).isFile()) {
    process.stdout._write = (chunk, _encoding, done) => {
      try {
        writeFileSync(1, chunk)
      } catch (error) {
        return done(error as Error)
      }
      done()
    }
  }

  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // A reader that has seen enough, such as `head`, is no failure.
    if (error.code === 'EPIPE') process.exit()
    tell(`error [file-unwritable] Cannot write all of standard output: ${causeOf(error)}.`)
    process.exit(EXIT_BAD_INPUT)
  })

  // There is nowhere left to report this, and a crash would exit 1, which is a considered no.
  process.stderr.on('error', () => {})
}

/** Writes lines of a result. Whatever they quote from outside stays text. */
export function print(...lines: (string | string[])[]): void {
  process.stdout.write(textOf(lines.flat()))
}

export function printJson(value: unknown): void {
  process.stdout.write(`${visibleJson(value, 2)}\n`)
}

/** Writes lines for the person, apart from the result. */
export function tell(...lines: string[]): void {
  process.stderr.write(textOf(lines))
}

function textOf(lines: string[]): string {
  return lines.map((line) => `${visible(line)}\n`).join('')
}

/** Shows the first few diagnostics of each kind and counts the rest, errors last, where the eye lands. */
export function tellDiagnostics(diagnostics: Diagnostic[]): void {
  for (const severity of ['advice', 'warning', 'error'] as const) {
    const counts = new Map<string, number>()
    for (const diagnostic of diagnostics) {
      if (diagnostic.severity !== severity) continue
      const { code, message } = diagnostic
      const count = (counts.get(code) ?? 0) + 1
      counts.set(code, count)
      if (count > SHOWN_OF_A_KIND[severity]) continue
      const place = formatPlace(diagnostic)
      tell(`${severity} [${code}] ${message}`, ...(place ? [`  in ${place}`] : []))
    }
    for (const [code, count] of counts) {
      const unshown = count - SHOWN_OF_A_KIND[severity]
      if (unshown > 0) tell(`${severity} [${code}] and ${unshown} more of this kind; --json lists them all.`)
    }
  }
}
