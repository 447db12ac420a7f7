import type { Operation } from '../../openapi/types.js'
import { ISSUED_KEY } from '../secrets/doubtful.js'
import {
  AUTHENTICATES,
  anyOf,
  HARMLESS_TOKEN,
  OTHER_TOKENS,
  PAGE_TOKEN,
  PUBLIC_KEYS,
  SECRETS,
  spaced,
} from '../secrets/vocabulary.js'
import { type FoundWord, VARIABLES, wordsOf } from './verbs.js'

/** A quick test that spares most operations the two searches below. */
export function mayBeSensitive(text: string): boolean {
  return /secret|passw|passphr|key|token|string|mnemonic|seed|recovery|backup|kube|env|var|card|cv[cv]|passc|exec|attach(?!m)|forward|proxy|shell|eval|command|script|cred|otp|\bpats?\b|dsn|psk|jwt|ur[il]/i.test(
    text,
  )
}

const EXECUTION_PATH = /\/(exec|port-?forward)(?:\/\{[^/]*)?\/?$|\}\/(attach|proxy|shell|eval)(?:\/\{[^/]*|\/ws)?\/?$/i
const EXECUTION_NAME =
  /^(?!.*\b(?:get|list|describe|inspect)\b).*?\b(exec|(?:run|execute|send|invoke) (?:shell|command|script)s?)\b/

/** A way to run code on a machine or to reach inside it. */
export function findExecution({ path, operationId = '' }: Operation, reads: boolean): FoundWord | undefined {
  const [, plain, doubtful] = EXECUTION_PATH.exec(path) ?? []
  const name = wordsOf(operationId).join(' ')
  // A writer's `attach` joins two things, as a disk to a machine, unless it is said to connect to a process.
  const joinsThings = doubtful === 'attach' && !reads && !/\b(connect|container|pod)/.test(name)
  const word = plain ?? (joinsThings ? undefined : doubtful)
  if (word) return { word: word.toLowerCase(), where: 'path' }
  const named = EXECUTION_NAME.exec(name)?.[1]
  return named ? { word: named, where: 'name' } : undefined
}

const VARIABLE_STORES = anyOf(`envs?, dotenv, (?:env|environment|config) ?var(?:iable)?,
  (?:ci|cd|pipeline|build|action|workflow|job|secure|secret|deployment)s? var(?:iable)?`)

const SHORT_FORMS = anyOf('cred, pat, psk, dsn, jwt, totp, (?:connection|database|db|jdbc) ?ur[il]')
/** That of one app or process is its variables. `/environments/{id}` is a stage to deploy to. */
const OWN_ENVIRONMENT = /[^/]\/environment\/?$/i

/** What may follow a secret and leave it the thing itself: `secret value`, but not `password policy`. */
const ITSELF = `(?: ${anyOf(`values?, data, pem, rotated, current, active, latest, raw, plain, plaintext, decrypted, all, bulk,
  get, list, read, show, view, reveal, retrieve, download, export, json`)})*$`
const SECRET = new RegExp(
  `\\b((?:${SECRETS}|${VARIABLE_STORES}|${SHORT_FORMS}|cards? (?:sensitive|secure)(?: details?)?)s?)${ITSELF}`,
)

/** Secrets only where nothing shows them to be of another kind. The word before one is captured too. */
const DOUBTFUL = new RegExp(`(?:(\\w+) )?\\b(tokens?|keys?|variables?|vars)${ITSELF}`)

/** Words before a doubtful one that say whose it is or what is done with it, and not of what kind it is. */
const NO_KIND = new RegExp(
  `^${anyOf(`a, an, the, all, my, your, its, s, own, new, current, existing, single, specific, one, this, available, active,
  get, list, read, show, view, reveal, retrieve, fetch, return, describe, find, create, generate, regenerate, rotate, update,
  delete, user, account, org, organi[sz]ation, project, repo, repository, team, group, workspace, tenant, site, service,
  client, app, application, instance, cluster, server, environment, global, system, v`)}s?$`,
)
const OTHER_KEYS =
  /\b(?:translations?|locali[sz]ation|kv|key values?|cache|redis|tags?|labels?|metadata|columns?|kms|music\w*)\b/
const OTHER_VARIABLES =
  /\b(?:templates?|datasets?|census|weather|forecast|statistic\w*|survey|formula|css|design|figma|units?)\b/

/** In `/rates/{rate_token}` the token is an argument, whatever a generated name makes of it. */
const TAKES_ONE = /(?:token|key)\}\/?$/i

/** What follows these says how or for whom, as in "Get a user by API key". */
const QUALIFIER = / (?:for|of|by|in|from|with|without|using|via|to|that)\b.*/

/** `around` gives what else tells a credential from a public key or a coin: the API's title and the result's names. */
export function findSecret(operation: Operation, around: () => string[]): FoundWord | undefined {
  const { path, operationId = '', summary = '', description = '', tags } = operation
  // Everything below a store of secrets is about them, but `/password/policy` is not a password.
  const store = /\/(secrets?)(?![a-z])/i.exec(path)?.[1]
  if (store) return { word: store.toLowerCase(), where: 'path' }
  if (OWN_ENVIRONMENT.test(path) && !/environments/i.test(`${operationId} ${summary}`))
    return { word: 'environment', where: 'path' }
  const [holder = '', last = ''] = ['', '', ...path.replace(VARIABLES, '').split('/').filter(Boolean)]
    .slice(-2)
    .map(spaced)
  const texts = {
    path: ONLY_ITSELF.test(` ${last}`) || /^cards?$/.test(holder) ? `${holder} ${last}` : last,
    name: spaced(operationId),
    summary: spaced(summary),
  }
  const doubtful: (FoundWord & { kind?: string })[] = []
  for (const where of ['path', 'name', 'summary'] as const) {
    const text = texts[where].replace(QUALIFIER, '')
    const secret = SECRET.exec(text)?.[1]
    if (secret && !(/^envs?$/.test(secret) && /\benvironments?$/.test(texts.summary.replace(QUALIFIER, ''))))
      return { word: secret, where }
    const [, before = '', word] = DOUBTFUL.exec(text) ?? []
    if (word && (where === 'path' || !TAKES_ONE.test(path)))
      doubtful.push({ word, where, kind: before === '' || NO_KIND.test(before) ? undefined : before })
  }
  const [first] = doubtful
  if (!first || /^(?:validate|verify|check)/.test(texts.summary || texts.name)) return undefined
  const prose = [path, operationId, summary, description, ...tags].map(spaced).join(', ')
  const phrases = doubtful.flatMap(({ kind, word }) => (kind ? [`${kind} ${word}`] : []))
  const context = `${prose}, ${around().map(spaced).join(', ')}`
  return isOfOtherKind(first.word, phrases, prose, context) ? undefined : { word: first.word, where: first.where }
}

const ONLY_ITSELF = new RegExp(`^${ITSELF}`)

/** Most kinds of token are credentials, and most kinds of key and variable are not. */
function isOfOtherKind(word: string, phrases: string[], prose: string, context: string): boolean {
  if (word.startsWith('token')) {
    if (phrases.some((phrase) => PAGE_TOKEN.test(phrase) || HARMLESS_TOKEN.test(phrase))) return true
    return OTHER_TOKENS.test(context) && !AUTHENTICATES.test(prose) && !/\bo?auth\b/.test(prose)
  }
  if (phrases.some((phrase) => !ISSUED_KEY.test(phrase))) return true
  return word.startsWith('key') ? PUBLIC_KEYS.test(context) || OTHER_KEYS.test(context) : OTHER_VARIABLES.test(context)
}
