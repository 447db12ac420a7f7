import type { Reason } from '../../manifest/types.js'
import type { Operation } from '../../openapi/types.js'
import type { Draft } from './settings.js'

export function readWording(operation: Operation, state: Draft['state']): Required<Reason>[] {
  const verb = /^(?:GET_)?(delete|terminate|revoke)/i.exec(operation.operationId ?? '')?.[1]
  return verb && !state.destructive
    ? [{ source: 'wording', detail: `"${verb}" in the name`, set: { destructive: true } }]
    : []
}
