import { fileURLToPath } from 'node:url'

/** A small OpenAPI 3.1 description around these paths. */
export function describeApi(paths, rest = {}) {
  return {
    openapi: '3.1.0',
    info: { title: 'Sample API', version: '1' },
    servers: [{ url: 'https://api.example.test' }],
    paths,
    ...rest,
  }
}

/** The path of a description in `test/fixtures/cases`. */
export function casePath(name) {
  return fileURLToPath(new URL(`../fixtures/cases/${name}.yaml`, import.meta.url))
}
