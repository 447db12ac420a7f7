import type { Reason } from '../../manifest/types.js'
import type { Operation } from '../../openapi/types.js'
import type { Context } from '../context.js'
import { namesAtTop, type Responses } from '../secrets/index.js'
import { changingActions } from './actions.js'
import { findExecution, findSecret, mayBeSensitive } from './sensitive.js'
import type { PolicyDraft } from './settings.js'
import { changingVerbs, type FoundWord } from './verbs.js'
import { DESTROYING } from './vocabulary.js'

/** A quick test that spares most writers the reading of their verbs. */
const MAY_DESTROY = new RegExp([...DESTROYING, 'tear', 'clean'].join('|'), 'i')

/** What an operation's wording says that its method does not. It only ever tightens, and marks the secret that it names. */
export function readWording(
  context: Context,
  operation: Operation,
  state: PolicyDraft['state'],
  responses: Responses,
): Required<Reason>[] {
  const { method, pathKey, operationId = '', summary, description = '' } = operation
  const text = `${pathKey} ${operationId} ${summary || description.slice(0, 200)}`
  const reasons: Required<Reason>[] = []
  const add = (finding: FoundWord | undefined, set: Required<Reason>['set']): void => {
    if (finding) reasons.push({ source: 'wording', detail: `"${finding.word}" in the ${finding.where}`, set })
  }
  const reads = !state['side-effects']
  const changes = reads ? { 'side-effects': true, idempotent: false } : {}
  // OPTIONS on a path such as `/delete` only asks about it.
  if (reads ? method !== 'OPTIONS' : !state.destructive && MAY_DESTROY.test(text)) {
    const verbs = reads
      ? [...changingVerbs(operation), ...changingActions(context, operation)]
      : changingVerbs(operation)
    const destroying = verbs.find(({ word }) => DESTROYING.has(word))
    if (destroying) add(destroying, { ...changes, destructive: true })
    else if (reads) add(verbs[0], changes)
  }
  if (mayBeSensitive(text)) {
    add(findExecution(operation, reads), { ...changes, sensitivity: 'sensitive' })
    const secret = findSecret(operation, () => [...namesAtTop(responses.of(operation)), titleOf(context)])
    add(secret, { sensitivity: 'sensitive' })
    if (secret) responses.markEvident(operation, secret.word)
  }
  return reasons
}

function titleOf({ description: { document, references } }: Context): string {
  const info = references.object(document, 'info')
  return (info && references.text(info, 'title')) ?? ''
}
