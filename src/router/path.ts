import type { Manifest } from '../manifest/types.js'

/** Stands for `%2F` in a decoded path, where it must not divide segments. A path that holds a real NUL is denied. */
export const ENCODED_SLASH = '\0'

const UTF8 = new TextDecoder('utf-8', { ignoreBOM: true })

export function decodePath(path: string): string {
  if (!path.includes('%')) return path
  return path.replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    UTF8.decode(Uint8Array.from(run.slice(1).split('%'), (hex) => Number.parseInt(hex, 16))).replaceAll(
      '/',
      ENCODED_SLASH,
    ),
  )
}

/** The path that a server's routes sit under: empty, or starting with a slash and ending without. */
export function basePathOf(server: string): string {
  const path = server.replace(/^([a-z][a-z0-9+.-]*:)?\/\/[^/]*/i, '').replace(/\/$/, '')
  return path === '' || path.startsWith('/') ? path : `/${path}`
}

/** The base paths of a manifest's tools. */
export function basePathsOf({ api, tools }: Manifest, baseUrl?: string): string[] {
  if (baseUrl !== undefined) return [basePathOf(baseUrl)]
  const lists = [api.servers, ...tools.map(({ http }) => http.servers).filter((servers) => servers !== undefined)]
  return [...new Set(lists.flatMap((servers) => (servers.length > 0 ? servers.map(basePathOf) : '')))]
}

export function isUnderAny(basePaths: string[], path: string): boolean {
  return basePaths.some((base) => decodePath(`${path}/`).startsWith(decodePath(`${base}/`)))
}
