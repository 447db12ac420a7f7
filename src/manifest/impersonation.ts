import type { Credential } from './types.js'

const PERSON = '(user|member|account|subaccount|group|role|admin|principal|email|login|uid)(id|name|email)?'
/** Whom a caller can stand in for. Beside a word that is less plain than `impersonate`, these only choose a scope. */
const PARTY = `(${PERSON}|(tenant|customer|client|org|organi[sz]ation|serviceaccount|subject|identity)(id|name|email)?)`

/** Without punctuation, since CGI and PHP read `_` and `.` as `-`. */
const ANYWHERE = new RegExp(
  [
    `^x?sudo(as)?(${PERSON})?$`,
    `impersonat(e|ing|ion)?(as|id|extra.*|resourceid|${PARTY})?$`,
    `impersonated${PARTY}$`,
    'onbehalfof',
    `^x?(as|become|assume)${PERSON}$`,
    `^x?masquerade${PARTY}?$`,
    `(^x?|security)(run|act|acting|do|masquerade|login|logon|signin)as${PARTY}?$`,
    `(switch|acting|effective)user(id|name)?$`,
  ].join('|'),
)

/** What a server believes from the proxy before it, and the spellings of large vendors. */
const IN_A_HEADER = new RegExp(
  [
    `^x?(remote|forwarded|webauth|authrequest|authenticated|proxy)(${PERSON}s?|extra.*)$`,
    'select(user|admin)$|impersonat|masquerad',
    '^(stripe(account|context)|paypalauthassertion|mscrmcallerid|callerobjectid|xhasura(role|userid))$',
  ].join('|'),
)

/** Every name above has one of these. It spares most headers of most requests the two searches. */
const TELLING = new RegExp(`sudo|impersonat|behalf|as|extra|stripe|caller|${PERSON}(?![-_]agent)`, 'i')
const MOST_WORDS = 5

/** A name as a lenient backend compares it. */
export function bareName(name: string): string {
  return name.toLowerCase().replace(/(?<=\w)\]?\[.*|[^a-z0-9]/g, '')
}

/** Whether a parameter of this name makes any API take its caller for someone else. */
export function isImpersonating({ in: place, name }: Credential): boolean {
  if (!TELLING.test(name)) return false
  const bare = bareName(name)
  if (place !== 'header') return ANYWHERE.test(bare)
  // A vendor's prefix ends at a word: `X-Acme-As-User`, but not `X-Alias-User`.
  const words = name.split(/[-_.]/).slice(-MOST_WORDS)
  const endings = words.map((_, index) => bareName(words.slice(index).join('')))
  return IN_A_HEADER.test(bare) || [bare, ...endings].some((ending) => ANYWHERE.test(ending))
}

/** Records keep these of who did something, so a read may be filtered by them. */
const RECORDED = /onbehalfof|(acting|effective|impersonated|impersonating)[a-z]/
const FILTERS = /^\W*(optional\W+)?(filters?\b|only (return|include|show|list)|(return|include|show|list)s? only\b)/i

/** Whether a parameter with such a name is, by its description, only a filter of a read. */
export function isFilter(method: string, { in: place, name }: Credential, about: string): boolean {
  return method === 'GET' && place === 'query' && RECORDED.test(bareName(name)) && FILTERS.test(about)
}
