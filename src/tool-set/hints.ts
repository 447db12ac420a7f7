import type { ToolDefinition } from './types.js'

/**
 * MCP's meaning of destructive, which is wider than the manifest's: a writer may overwrite or remove data unless its
 * owner has said that it only adds.
 */
export function mayDestroy({ annotations, policy }: ToolDefinition): boolean {
  if (annotations.destructive || annotations.readOnly || !policy) return annotations.destructive
  return !policy.reasons.some(
    ({ source, set }) => (source === 'extension' || source === 'rule') && set?.destructive === false,
  )
}
