import type { Reason } from '../../manifest/types.js'
import type { Operation } from '../../openapi/types.js'
import { findExecution, findSecret, mayBeSensitive } from './sensitive.js'
import type { Draft } from './settings.js'
import { changingVerbs, type Finding } from './verbs.js'
import { DESTROYING } from './vocabulary.js'

/** A quick test that spares most writers the reading of their verbs. */
const MAY_DESTROY = new RegExp([...DESTROYING, 'tear', 'clean'].join('|'), 'i')

/** What an operation's name, path and summary say that its method does not. It only ever tightens. */
export function readWording(operation: Operation, state: Draft['state']): Required<Reason>[] {
  const { method, pathKey, operationId = '', summary, description = '' } = operation
  const text = `${pathKey} ${operationId} ${summary || description.slice(0, 200)}`
  const reasons: Required<Reason>[] = []
  const add = (finding: Finding | undefined, set: Required<Reason>['set']): void => {
    if (finding) reasons.push({ source: 'wording', detail: `"${finding.word}" in the ${finding.where}`, set })
  }
  const reads = !state['side-effects']
  const changes = reads ? { 'side-effects': true, idempotent: false } : {}
  // OPTIONS on a path such as `/delete` only asks about it.
  if (reads ? method !== 'OPTIONS' : !state.destructive && MAY_DESTROY.test(text)) {
    const verbs = changingVerbs(operation)
    const destroying = verbs.find(({ word }) => DESTROYING.has(word))
    if (destroying) add(destroying, { ...changes, destructive: true })
    else if (reads) add(verbs[0], changes)
  }
  if (mayBeSensitive(text)) {
    add(findExecution(operation, reads), { ...changes, sensitivity: 'sensitive' })
    add(findSecret(operation), { sensitivity: 'sensitive' })
  }
  return reasons
}
