import type { OmittedParameter, Tool } from './types.js'

const ANY_TEXT = { type: 'string' }

/** A tool whose arguments are these of a tool's omitted parameters, so that they are read and compared as any other. */
export function omittedAsTool(tool: Tool, omitted: OmittedParameter[]): Tool {
  const { method, path, credentials, arguments: places } = tool.http
  const named = omitted.map((parameter) => [omittedName(parameter), parameter] as const)
  const cookies = Object.values(places).flatMap(({ in: place, name = '' }) =>
    place === 'cookie' ? [{ in: place, name }] : [],
  )
  return {
    ...tool,
    inputSchema: {
      type: 'object',
      properties: Object.fromEntries(named.map(([name, { schema = ANY_TEXT }]) => [name, schema])),
      additionalProperties: false,
    },
    policy: { default: 'deny', sensitivity: 'internal', reasons: [] },
    http: {
      ...{ method, path, credentials, omitted: cookies },
      arguments: Object.fromEntries(named.map(([name, { schema: _, ...place }]) => [name, place])),
    },
  }
}

export function omittedName({ in: place, name }: OmittedParameter): string {
  return place === 'cookie' ? `cookie ${name}` : name
}
