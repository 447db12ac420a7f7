import type { Command } from 'commander'
import { createReport } from '../../export/report.js'
import { findOperation, operationLines, toolEntry, toolTable } from '../inspect-text.js'
import { type OutputFlags, print, printJson, tell } from '../output.js'
import { withManifest } from '../read-manifest.js'
import { reportLines } from '../report-text.js'

export function define(command: Command): void {
  command
    .argument('<manifest>', 'the manifest; its seal is not checked')
    .argument('[tool]', 'the name of one tool')
    .action(inspect)
}

async function inspect(file: string, name: string | undefined, { json }: OutputFlags): Promise<void> {
  await withManifest(file, (manifest) => {
    if (name === undefined) {
      const report = createReport(manifest)
      if (json) printJson({ verified: false, report, tools: manifest.tools.map(toolEntry) })
      else print(toolTable(manifest), '', reportLines(report))
    } else {
      const operation = findOperation(manifest, name)
      if (json) printJson({ verified: false, ...operation })
      else print(operationLines(manifest, operation))
    }
  })
  tell('The seal was not checked: `toolseal verify` does that.')
}
