import { sampleManifest } from '../support/seal.js'

/** A manifest whose one tool takes this body. */
export function withBody(body, $defs = {}) {
  const manifest = { ...sampleManifest(), $defs }
  const [tool] = manifest.tools
  tool.inputSchema.properties.body = body
  tool.http.arguments.body = { in: 'body' }
  tool.http.body = { mediaType: 'application/json', encoding: 'json' }
  return manifest
}

/** The codes of a diff, by direction, without the empty lists. */
export function codesOf({ loosened, tightened, neutral }) {
  const lists = Object.entries({ loosened, tightened, neutral }).filter(([, changes]) => changes.length > 0)
  return Object.fromEntries(lists.map(([direction, changes]) => [direction, changes.map(({ code }) => code)]))
}
