import { type Command, Option } from 'commander'
import { EXIT_NO, printJson, printLines } from '../output.js'

interface DiffFlags {
  format: 'text' | 'json' | 'markdown'
  failOn?: 'loosened' | 'any'
  json?: boolean
}

export function addDiff(parent: Command): void {
  parent
    .command('diff')
    .description('sort the changes between two manifests into loosened, tightened and neutral')
    .argument('<old>')
    .argument('<new>')
    .addOption(new Option('--format <format>', 'how to print').choices(['text', 'json', 'markdown']).default('text'))
    .addOption(new Option('--fail-on <changes>', 'exit 1 on these changes').choices(['loosened', 'any']))
    .action(diff)
}

async function diff(oldFile: string, newFile: string, { format, failOn, json }: DiffFlags): Promise<void> {
  const [{ withManifest }, { diffManifests, isEmpty }, { renderDiff }] = await Promise.all([
    import('../read-manifest.js'),
    import('../../diff/diff.js'),
    import('../../diff/render.js'),
  ])
  await withManifest(oldFile, (before) =>
    withManifest(newFile, (after) => {
      const changes = diffManifests(before, after)
      if (json || format === 'json') printJson(changes)
      else printLines(renderDiff(changes, format))
      if (failOn === 'any' ? !isEmpty(changes) : failOn && changes.loosened.length > 0) process.exitCode = EXIT_NO
    }),
  )
}
