import { deny } from '../base/denial.js'
import { decodePath, ENCODED_SLASH } from '../router/path.js'

const NEEDS_CARE = /[%;\\\s]|\/[/.]/
const DOT_SEGMENT = /\/\.\.?(\/|$)/

const dropMatrix = (path: string): string => path.replace(/;[^/]*/g, '')
const splitAgain = (path: string): string => path.replaceAll(ENCODED_SLASH, '/').replaceAll('\\', '/')
const cutQuery = (path: string): string => path.split(/[?#]/, 1)[0] as string
const tidy = (path: string): string =>
  `/${path
    .split('/')
    .map((segment) => segment.trim())
    .filter(Boolean)
    .join('/')}`

/** What proxies and backends do to a path before they route it. Each may take any of these steps, in this order. */
const STEPS = [dropMatrix, decodePath, decodePath, splitAgain, cutQuery, dropMatrix, tidy]

/** Every way to read a path. The first, decoded once, is the one that the standards intend. */
export function readingsOf(path: string): string[] {
  if (!NEEDS_CARE.test(path)) return [path]
  const readings = new Set([path])
  for (const step of STEPS) for (const reading of [...readings]) readings.add(step(reading))
  for (const reading of readings) {
    if (DOT_SEGMENT.test(reading)) deny('invalid-url', 'A path, or a value in it, cannot hold a "." or ".." segment.')
  }
  const intended = decodePath(path)
  readings.delete(intended)
  return [intended, ...readings]
}
