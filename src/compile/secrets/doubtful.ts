// Names such as `token`, `key` and `value` take their meaning from a description, a holder and the fields beside them.
import { PRIVATE_JWK_MEMBER } from '../../manifest/secret-names.js'
import {
  AUTHENTICATES,
  anyOf,
  HARMLESS_TOKEN,
  OTHER_TOKENS,
  PAGE_TOKEN,
  PUBLIC_KEYS,
  SECRETS,
  SERVICES,
} from './vocabulary.js'

/** What is known of a field, all in lower-case words. */
interface Clues {
  name: string
  prose: string
  holders: string[]
  siblings: string[]
  /** The prose, the holders and the siblings together. */
  around: string
}

const JUDGES: [name: RegExp, isSecret: (clues: Clues) => boolean][] = [
  [/token$/, isSecretToken],
  [/keys?$/, isSecretKey],
  [/^(?:value|plaintext)$/, isSecretValue],
  [/^(?:data|content|payload)$/, (clues) => isHeldBy(/\b(?:secret|private key)(?: payload)?$/, clues)],
  [/\b(?:auth|authorization|verification|invit(?:e|ation)) code$/, isSecretCode],
  [
    /\bcookies?$/,
    ({ prose, around }) => !/\b(?:names?|whether|consent|polic\w+|cache|affinity)\b/.test(prose || around),
  ],
  [/^salt$/, ({ around }) => /password|hash/.test(around)],
  [/^(?:number|pan|security code)$/, isOfCard],
  [
    /\bpin(?: code| number)?$/,
    ({ around }) => !/\b(?:postal|zip|city|district|map|gpio|latitude|pinned)\b/.test(around),
  ],
  [/^(?:pass|pwd)$/, ({ around }) => /password|\buser(?: ?name)?(?:,|$)/.test(around)],
  [
    /^authorization$/,
    ({ prose, around }) => /^(?:\w+ )?(?:authorization)?$/.test(prose) || /\b(?:headers?|bearer)\b/.test(around),
  ],
  [/^(?:primary|secondary)$/, ({ prose }) => SAYS_SECRET.test(prose)],
  [/\bpkcs$/, ({ prose }) => !/^(?:the )?public\b/.test(prose)],
  [/\bkey ?pair$/, ({ prose }) => prose === '' || KIND_OF_KEY.test(prose)],
  [PRIVATE_JWK_MEMBER, (clues) => clues.siblings.includes('kty') || isHeldBy(/\b(?:jwk|json web key)s?$/, clues)],
  [/^sha$/, (clues) => isHeldBy(/token$/, clues)],
]

export function isDoubtful(name: string): boolean {
  return JUDGES.some(([pattern]) => pattern.test(name))
}

export function isSecretHere(clues: Clues): boolean {
  return JUDGES.some(([pattern, isSecret]) => pattern.test(clues.name) && isSecret(clues))
}

/** A key or a secret that a service keeps, and that the field only points to. */
export const MANAGED = /\b(?:kms|cmk|cmek|arn|key vault|secrets? manager|resource name|customer managed)\b/

const PAGING = new RegExp(
  `\\b${anyOf(`pagina\\w+, paging, (?:next|previous|first|last|another) (?:page|set|batch|group), continuation, cursor,
    (?:more|additional|remaining) (?:results|items), idempoten\\w+`)}\\b`,
)
const IDENTIFIES =
  /^(?:\w+ ){0,3}(?:identifier|id|uuid)\b|\b(?:(?:token|key|uniquely) identif(?:ies|ying)|unique id(?:entifier)?)\b/

/** Prose that opens by calling the field a secret: "The API key.", "Value of the client secret". */
const SAYS_SECRET = new RegExp(
  `^(?:(?:the|an?|your|this|full|raw|actual|generated|new|value|of) )*(?:\\w+ )?${SECRETS}\\b(?! (?:name|id|type))`,
)
/** The prose of a private key often goes on to mention the public one. */
const IS_PUBLIC = /^(?:(?!private )\w+ )*public\b/
const KIND_OF_KEY =
  /^(?:\w+ ){0,10}?(?:(?:private|secret|encryption|shared|symmetric|api|access|authentication|licen[cs]e|master|storage(?: account)?) key|encrypted (?:\w+ )?secret|wep)\b/
const USE_OF_KEY =
  /\b(?:to|for) (?:authenticat|access|sign|encrypt|decrypt)\w*|\bauthenticates\b|\bused (?:for|to) connect|\bkeep (?:it|this)\b|\b(?:drm|authorization|view only) key|\bkey for the (?:\w+ ){1,2}service$/
export const ISSUED_KEY = new RegExp(
  `\\b${anyOf(`app, application, consumer, server, client, device, service, sdk, signing, sharing, session, subscription,
    integration, registration, workspace, endpoint, validation, verification, developer, signing ca, preapproval,
    (?:read|view) ?only, ${SERVICES}(?: user| routing| account)?, storage(?: account)?(?: primary| secondary)?`)} ?keys?$`,
)
const SECRET_HOLDER = new RegExp(`\\b(?:${SECRETS}|token)s?$`)
const CERTIFICATE = /\b(?:cert|crt|certificate|tls|ssl)$/
const CREDENTIALS = /\b(?:credentials?|auth|authentication|keys)$/
const SECRET_KEY = new RegExp(`\\b(?=\\w+ key$)${SECRETS}$`)
const KEY_HOLDER = new RegExp(`(?:token|credential|account key|(?=\\w+ ?keys?$)${SECRETS})s?$`)

function isHeldBy(pattern: RegExp, { holders }: Clues): boolean {
  return holders.some((holder) => pattern.test(holder))
}

/** A token is a credential unless something shows it to be of another kind. */
function isSecretToken(clues: Clues): boolean {
  const { name, prose, siblings, around } = clues
  if (PAGE_TOKEN.test(name) || HARMLESS_TOKEN.test(name) || PAGING.test(prose)) return false
  if (AUTHENTICATES.test(prose)) return true
  // It is mostly a key for idempotency, but Vault's token has this name.
  if (name === 'client token') return siblings.includes('accessor')
  return !IDENTIFIES.test(prose) && !OTHER_TOKENS.test(around) && !isHeldBy(/\b(?:pag(?:e|ing|ination)|cursor)$/, clues)
}

/** A key is a name unless something shows it to be a credential. */
function isSecretKey(clues: Clues): boolean {
  const { name, prose, siblings, around } = clues
  if (/\b(?:pub|public|idempotency) ?keys?$/.test(name) || IS_PUBLIC.test(prose) || MANAGED.test(prose)) return false
  // A pair of keys is there to be rotated in turn, which a table's primary key is not. Digits are no words: `key1`.
  if (/^(?:primary|secondary)\b/.test(name)) return siblings.some((each) => /^secondary .*key$/.test(each))
  if (name === 'key' && siblings.filter((each) => each === 'key').length === 2) return true
  if (SAYS_SECRET.test(prose)) return true
  if (IDENTIFIES.test(prose)) return false
  if (KIND_OF_KEY.test(prose)) return true
  if (PUBLIC_KEYS.test(`${name}, ${around}`)) return false
  if (USE_OF_KEY.test(prose) || ISSUED_KEY.test(name)) return true
  if (ISSUED_KEY.test(prose) || siblings.includes(name.replace(/keys?$/, 'secret'))) return !siblings.includes('value')
  if (name.endsWith('account key') && /^$|storage/.test(prose)) return true
  // A key of an unknown kind is judged by the company that it keeps.
  if (name.includes(' ') && (isHeldBy(CREDENTIALS, clues) || siblings.some((each) => SECRET_KEY.test(each))))
    return true
  // The key that comes with a certificate is its private one.
  if (name === 'key' && [...clues.holders, ...siblings].some((each) => CERTIFICATE.test(each))) return true
  // Beside a `value`, a `key` is its name.
  return (
    /^(?:full |raw )?keys?$/.test(name) &&
    (isHeldBy(KEY_HOLDER, clues) || isHeldBy(ISSUED_KEY, clues)) &&
    !siblings.includes('value')
  )
}

function isSecretValue(clues: Clues): boolean {
  const { prose, siblings, around } = clues
  if (isHeldBy(PAGE_TOKEN, clues) || isHeldBy(HARMLESS_TOKEN, clues) || OTHER_TOKENS.test(around)) return false
  const hasFlag = siblings.some((name) => /^(?:is )?(?:secret|secured|sensitive|masked)$/.test(name))
  return (
    isHeldBy(SECRET_HOLDER, clues) ||
    isHeldBy(ISSUED_KEY, clues) ||
    hasFlag ||
    SAYS_SECRET.test(prose) ||
    /secrets?\b/.test(prose)
  )
}

/** A bank's code for a payment that it authorized has the same name. */
function isSecretCode({ around }: Clues): boolean {
  return (
    /\b(?:oauth\w*|token|domain|transfer key|epp|login|sign in|one time|invit\w+)\b/.test(around) &&
    !/\b(?:card|payment|transaction|bank)/.test(around)
  )
}

function isOfCard(clues: Clues): boolean {
  const ofCard = /\b(?:cv[cv]|exp(?:iry|iration)? (?:month|year)|card number|primary account number)\b/
  return ofCard.test(clues.around) || isHeldBy(/(?:credit|debit|payment|virtual) card$/, clues)
}
