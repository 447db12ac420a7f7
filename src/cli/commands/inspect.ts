import type { Command } from 'commander'
import { printJson, printLines, tell } from '../output.js'

export function addInspect(parent: Command): void {
  parent
    .command('inspect')
    .description("show a manifest's tools, their cost and advice, or why one tool has its policy")
    .argument('<manifest>', 'the manifest; its seal is not checked')
    .argument('[tool]', 'the name of one tool')
    .action(inspect)
}

async function inspect(file: string, name: string | undefined, { json }: { json?: boolean }): Promise<void> {
  const [{ withManifest }, { createReport }, { reportLines }, text] = await Promise.all([
    import('../read-manifest.js'),
    import('../../export/report.js'),
    import('../report-text.js'),
    import('../inspect-text.js'),
  ])
  await withManifest(file, (manifest) => {
    if (name === undefined) {
      const report = createReport(manifest)
      if (json) printJson({ verified: false, report, tools: manifest.tools.map(text.toolEntry) })
      else printLines([...text.toolTable(manifest), '', ...reportLines(report)])
    } else {
      const operation = text.findOperation(manifest, name)
      if (json) printJson({ verified: false, ...operation })
      else printLines(text.operationLines(manifest, operation))
    }
  })
  tell('The seal was not checked: `toolseal verify` does that.')
}
