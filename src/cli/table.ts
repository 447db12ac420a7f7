import { visible } from '../base/visible.js'

/** One very long cell would otherwise push every row off the screen. */
const WIDEST_COLUMN = 64

/** Lines with the cells in columns. */
export function table(rows: string[][], { alignRightFrom = Number.POSITIVE_INFINITY } = {}): string[] {
  const cells = rows.map((row) => row.map(visible))
  const widths: number[] = []
  for (const row of cells) {
    row.forEach((cell, column) => {
      widths[column] = Math.min(Math.max(widths[column] ?? 0, cell.length), WIDEST_COLUMN)
    })
  }
  const pad = (cell: string, column: number): string =>
    column < alignRightFrom ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0)
  return cells.map((row) => row.map(pad).join('  ').trimEnd())
}
