import type { Credential } from './types.js'

const PERSON = '(user|member|account|subaccount|group|role|admin|principal|email|login|uid)(id|name|email)?'

/** Without punctuation, since CGI and PHP read `_` and `.` as `-`. */
const ANYWHERE = new RegExp(
  [
    `^x?sudo(as)?(${PERSON})?$`,
    `impersonat(e|ing|ion)?(as|id|extra.*|resourceid|${PERSON})?$`,
    'onbehalfof',
    `^x?(as|become|masquerade|assume)${PERSON}$`,
    `(^x?|security)(run|act|acting|do|masquerade)as(${PERSON})?$`,
    `(switch|acting|effective)user(id|name)?$`,
  ].join('|'),
)

/** What a server believes from the proxy before it, and the spellings of large vendors. */
const IN_A_HEADER = new RegExp(
  [
    `^x?(remote|forwarded|webauth|authrequest|authenticated|proxy)(${PERSON}s?|extra.*)$`,
    'select(user|admin)$',
    '^(stripe(account|context)|paypalauthassertion|mscrmcallerid|callerobjectid|xhasura(role|userid))$',
  ].join('|'),
)

/** Every name above has one of these. It spares most headers of most requests the two searches. */
const TELLING = new RegExp(`sudo|impersonat|behalf|as|extra|stripe|caller|${PERSON}(?![-_]agent)`, 'i')

/** A name as a lenient backend compares it. */
export function bareName(name: string): string {
  return name.toLowerCase().replace(/(?<=\w)\]?\[.*|[^a-z0-9]/g, '')
}

/** Whether a parameter of this name makes any API take its caller for someone else. */
export function isImpersonating({ in: place, name }: Credential): boolean {
  if (!TELLING.test(name)) return false
  const bare = bareName(name)
  return ANYWHERE.test(bare) || (place === 'header' && IN_A_HEADER.test(bare))
}
