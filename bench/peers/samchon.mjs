import { writeFileSync } from 'node:fs'
import { HttpLlm, OpenApi } from '@samchon/openapi'
import { readDescription } from './read.mjs'

const [file, out] = process.argv.slice(2)
const { functions } = HttpLlm.application({ document: OpenApi.convert(await readDescription(file)) })
writeFileSync(out, JSON.stringify(functions))
