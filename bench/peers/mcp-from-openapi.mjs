import { writeFileSync } from 'node:fs'
import { OpenAPIToolGenerator } from 'mcp-from-openapi'
import { readDescription } from './read.mjs'

const [file, out] = process.argv.slice(2)
const generator = await OpenAPIToolGenerator.fromJSON(await readDescription(file), { validate: false })
writeFileSync(out, JSON.stringify(await generator.generateTools()))
