import { type Command, Option } from 'commander'
import { diffManifests, isEmpty } from '../../diff/diff.js'
import { renderDiff } from '../../diff/render.js'
import { EXIT_NO, type OutputFlags, print, printJson } from '../output.js'
import { withManifest } from '../read-manifest.js'

interface DiffFlags extends OutputFlags {
  format: 'text' | 'json' | 'markdown'
  failOn?: 'loosened' | 'any'
}

export function define(command: Command): void {
  command
    .argument('<old>')
    .argument('<new>')
    .addOption(new Option('--format <format>', 'how to print').choices(['text', 'json', 'markdown']).default('text'))
    .addOption(new Option('--fail-on <changes>', 'exit 1 on these changes').choices(['loosened', 'any']))
    .action(diff)
}

async function diff(oldFile: string, newFile: string, { format, failOn, json }: DiffFlags): Promise<void> {
  await withManifest(oldFile, (before) =>
    withManifest(newFile, (after) => {
      const changes = diffManifests(before, after)
      if (json || format === 'json') printJson(changes)
      else print(renderDiff(changes, format))
      if (failOn === 'any' ? !isEmpty(changes) : failOn && changes.loosened.length > 0) process.exitCode = EXIT_NO
    }),
  )
}
