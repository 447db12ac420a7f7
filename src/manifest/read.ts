import { ToolsealError } from '../base/errors.js'
import { isObject } from '../base/json.js'
import { expectArgument } from '../base/options.js'
import type { Manifest } from './types.js'

export const MANIFEST_FORMAT = 'toolseal.manifest/2'
const FIRST_FORMAT = 'toolseal.manifest/1'

/** A manifest of any released format, in today's. Version 2 only adds fields, so what was signed keeps its meaning. */
export function upgradeManifest(manifest: Manifest): Manifest {
  return (manifest?.format as string) === FIRST_FORMAT ? { ...manifest, format: MANIFEST_FORMAT } : manifest
}

/** Parses manifest bytes and checks their outline. This is not verification: it says nothing of who made them. */
export function parseManifest(bytes: Uint8Array, file?: string): Manifest {
  return upgradeManifest(parseAsWritten(bytes, file))
}

/** The same, in the format that the bytes have. */
export function parseAsWritten(bytes: Uint8Array, file?: string): Manifest {
  const refuse = (cause: string): never => {
    throw new ToolsealError('manifest-invalid', `This is not a Toolseal manifest: ${cause}.`, { file })
  }
  let value: unknown
  try {
    value = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
  } catch {
    return refuse('it is not JSON. Make one with `toolseal build`')
  }
  if (!isObject(value) || typeof value.format !== 'string')
    return refuse('it has no `format`. Make one with `toolseal build`')
  if (value.format !== MANIFEST_FORMAT && value.format !== FIRST_FORMAT)
    return refuse(`its format is "${value.format}", and this version reads up to "${MANIFEST_FORMAT}"`)
  if (!isObject(value.api) || !Array.isArray(value.tools) || !Array.isArray(value.withheld) || !isObject(value.$defs)) {
    return refuse('`api`, `tools`, `withheld` or `$defs` is missing')
  }
  return value as unknown as Manifest
}

/** For a library function that takes a manifest as a value. */
export function expectManifest(value: Pick<Manifest, '$defs'>): void {
  expectArgument(value, '$defs', 'a parsed manifest, such as the `manifest` of a policy or of what `compile` gives')
}
