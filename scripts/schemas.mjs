// Writes schemas/*.schema.json from the TypeScript types. A test fails when a committed schema is stale.
import { writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { createGenerator } from 'ts-json-schema-generator'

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
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sources)
  for (const name of names) writeFileSync(`schemas/${name}.schema.json`, generateSchema(name))
}
