import { readdirSync, readFileSync } from 'node:fs'

const read = (file) => readFileSync(file, 'utf8')

/** The notices of this project and of each package that these builds hold code from. */
export function licences(...builds) {
  const inputs = builds
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap((output) => Object.keys(output.inputs))
  const folders = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []))
  const notices = ['.', ...[...folders].sort()].map((folder) => {
    const { name, version } = JSON.parse(read(`${folder}/package.json`))
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry))
    if (!file) throw new Error(`${name} is bundled, and has no licence file.`)
    return `${name} ${version}\n\n${read(`${folder}/${file}`).trim()}\n`
  })
  return notices.join(`\n${'-'.repeat(80)}\n\n`)
}
