import { InvalidArgumentError } from 'commander'
import { type Diagnostic, formatPlace } from '../base/errors.js'
import { visible, visibleJson } from '../base/visible.js'

/** Exit 0 is yes, 1 a considered no, 2 bad input or usage. */
export const EXIT_NO = 1
export const EXIT_BAD_INPUT = 2

const SHOWN_OF_A_KIND = { error: 20, warning: 3, advice: 1 }

/** Writes lines of a result. Whatever they quote from outside stays text. */
export function print(...lines: string[]): void {
  printLines(lines)
}

export function printLines(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${visible(line)}\n`).join(''))
}

export function printJson(value: unknown): void {
  process.stdout.write(`${visibleJson(value, 2)}\n`)
}

/** Writes lines for the person, apart from the result. */
export function tell(...lines: string[]): void {
  process.stderr.write(lines.map((line) => `${visible(line)}\n`).join(''))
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

/** Gathers a repeatable option's values. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value]
}

/** Checks a path to write to. Elsewhere `-` means standard output, and an empty path is an unset shell variable. */
export function outputPath(text: string): string {
  if (text !== '-' && text !== '') return text
  throw new InvalidArgumentError('Give a path: this cannot be written to standard output.')
}
