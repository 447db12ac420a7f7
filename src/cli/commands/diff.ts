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
  const [{ readBytes }, { parseManifest }, { diffManifests, isEmpty }, { renderDiff }] = await Promise.all([
    import('../../base/files.js'),
    import('../../manifest/read.js'),
    import('../../diff/diff.js'),
    import('../../diff/render.js'),
  ])
  const before = parseManifest(readBytes(oldFile, 'the old manifest'), oldFile)
  const changes = diffManifests(before, parseManifest(readBytes(newFile, 'the new manifest'), newFile))
  const fails = failOn === 'any' ? !isEmpty(changes) : failOn === 'loosened' && changes.loosened.length > 0
  if (fails) process.exitCode = EXIT_NO
  if (json || format === 'json') printJson(changes)
  else printLines(renderDiff(changes, format))
}
