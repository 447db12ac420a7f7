import { writeFileSync } from 'node:fs'
import { OpenAPISpecLoader } from '@ivotoby/openapi-mcp-server'

const [file, out] = process.argv.slice(2)
const loader = new OpenAPISpecLoader({ verbose: false })
writeFileSync(out, JSON.stringify([...loader.parseOpenAPISpec(await loader.loadOpenAPISpec(file, 'file')).values()]))
