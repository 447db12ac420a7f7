import type { Command } from 'commander'
import { createSearch } from '../../search/index.js'
import type { SearchHit } from '../../search/types.js'
import { wholeNumber } from '../flags/values.js'
import { type OutputFlags, print, printJson, tell } from '../output.js'
import { withManifest } from '../read-manifest.js'

interface Flags extends OutputFlags {
  limit?: number
  tag?: string
  method?: string
}

export function define(command: Command): void {
  command
    .argument('<manifest>', 'the manifest; its seal is not checked')
    .argument('<query...>', 'keywords or a sentence')
    .option('--limit <n>', 'the most operations to show (default: 10)', wholeNumber())
    .option('--tag <tag>', 'only operations with this tag')
    .option('--method <method>', 'only operations with this HTTP method')
    .action(search)
}

async function search(file: string, words: string[], { json, ...options }: Flags): Promise<void> {
  const hits = await withManifest(file, (manifest) => createSearch(manifest)(words.join(' '), options))
  if (json) printJson(hits)
  else if (hits.length > 0) print(hits.flatMap(describeHit))
  else tell('No operation matches. Try other words; `toolseal inspect` lists the tools and their tags.')
}

function describeHit({ name, method, path, summary, supplies }: SearchHit): string[] {
  const notes = [summary, supplies && `Supplies ${supplies.argument} for ${supplies.tool}.`]
  return [`${name}  ${method} ${path}`, ...notes.filter(Boolean).map((note) => `  ${note}`)]
}
