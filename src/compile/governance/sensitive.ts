import type { Operation } from '../../openapi/types.js'
import { type Finding, VARIABLES, wordsOf } from './verbs.js'

/** A quick test that spares most operations the two searches below. */
export function mayBeSensitive(text: string): boolean {
  return /secret|passw|passphr|credential|key|token|string|mnemonic|seed|recovery|backup|kubeconfig|exec|attach(?!m)|forward|proxy|shell|eval|command|script/i.test(
    text,
  )
}

const EXECUTION_PATH = /\/(exec|port-?forward)(?:\/\{[^/]*)?\/?$|\}\/(attach|proxy|shell|eval)(?:\/\{[^/]*|\/ws)?\/?$/i
const EXECUTION_NAME =
  /^(?!.*\b(?:get|list|describe|inspect)\b).*?\b(exec|(?:run|execute|send|invoke) (?:shell|command|script)s?)\b/

/** A way to run code on a machine or to reach inside it. */
export function findExecution({ path, operationId = '' }: Operation, reads: boolean): Finding | undefined {
  const [, plain, doubtful] = EXECUTION_PATH.exec(path) ?? []
  const name = wordsOf(operationId).join(' ')
  // A writer's `attach` joins two things, as a disk to a machine, unless it is said to connect to a process.
  const joinsThings = doubtful === 'attach' && !reads && !/\b(connect|container|pod)/.test(name)
  const word = plain ?? (joinsThings ? undefined : doubtful)
  if (word) return { word: word.toLowerCase(), where: 'path' }
  const named = EXECUTION_NAME.exec(name)?.[1]
  return named ? { word: named, where: 'name' } : undefined
}

/** A secret as the thing itself: `secret value` and `list passwords`, but not `password policy`. */
const SECRET = new RegExp(
  '\\b((?:secret|password|passphrase|credential|kubeconfig|connection string|apikey|apitoken|privkey' +
    '|mnemonic|(?:seed|recovery) phrase|(?:recovery|backup) code' +
    '|(?:api|access|private|secret|master|admin|auth|recovery|encryption) key' +
    '|(?:access|api|auth|oauth|authentication|authorization|bearer|refresh|session|security|federation) token)s?)' +
    '(?: values?| data| pem)?(?: get| list| read| show| retrieve| json)?$',
)

/** What follows these says how or for whom, as in "Get a user by API key". */
const QUALIFIER = / (?:for|of|by|in|from|with|without|using|via|to|that)\b.*/

export function findSecret({ path, operationId = '', summary = '' }: Operation): Finding | undefined {
  // Everything below a store of secrets is about them, but `/password/policy` is not a password.
  const store = /\/(secrets?)(?![a-z])/i.exec(path)?.[1]
  if (store) return { word: store.toLowerCase(), where: 'path' }
  const texts = { path: path.replace(VARIABLES, '').split('/').findLast(Boolean) ?? '', name: operationId, summary }
  for (const where of ['path', 'name', 'summary'] as const) {
    const word = SECRET.exec(wordsOf(texts[where]).join(' ').replace(QUALIFIER, ''))?.[1]
    if (word) return { word, where }
  }
  return undefined
}
