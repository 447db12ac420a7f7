// Writes schemas/ from the TypeScript types. A test fails when a committed schema is stale.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { createGenerator } from 'ts-json-schema-generator'
import { generateOptionSchemas } from './option-schemas.mjs'

export const sources = {
  manifest: { path: 'src/manifest/types.ts', type: 'Manifest' },
  extensions: { path: 'src/manifest/types.ts', type: 'ToolExtensions' },
  config: { path: 'src/config/types.ts', type: 'Config' },
  seal: { path: 'src/verify/types.ts', type: 'Seal', also: ['Statement'] },
}

export function generateSchema(name) {
  const { path, type, also = [] } = sources[name]
  const generator = createGenerator({ path, skipTypeCheck: true, topRef: false, sortProps: false })
  const { $schema, definitions, ...root } = generator.createSchema(type)
  for (const extra of also) {
    const { $schema: _, definitions: more, ...schema } = generator.createSchema(extra)
    Object.assign(definitions, more, { [extra]: schema })
  }
  const schema = { $schema: 'https://json-schema.org/draft/2020-12/schema', title: type, ...root, $defs: definitions }
  return `${JSON.stringify(schema, null, 2).replaceAll('"#/definitions/', '"#/$defs/')}\n`
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const name of Object.keys(sources)) writeFileSync(`schemas/${name}.schema.json`, generateSchema(name))
  const optionSchemas = generateOptionSchemas()
  rmSync('schemas/options', { recursive: true, force: true })
  mkdirSync('schemas/options')
  for (const [file, text] of Object.entries(optionSchemas)) writeFileSync(`schemas/options/${file}`, text)
}
