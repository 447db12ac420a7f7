// Whether one field of a response holds a secret, by its name and what stands around it.
import { isPlainSecretName, NOT_THE_SECRET } from '../../manifest/secret-names.js'
import { isDoubtful, isSecretHere, MANAGED } from './doubtful.js'
import { anyOf, PAGE_TOKEN, SECRETS, spaced } from './vocabulary.js'

export interface ResponseField {
  name: string
  /** `opaque` is an object that declares no fields. */
  type: 'text' | 'number' | 'opaque'
  description: string
  /** The names of the fields beside it. */
  siblings: string[]
  /** What the object that holds it is called: by its schema, by the field above it, or by the operation. */
  holders: string[]
}

/** A quick test that spares most fields the rest. */
export const MAY_BE_SECRET =
  /secret|pass|pw|senha|contrase|kennwort|wachtwoord|hmac|token|key|kube|string|mnemonic|phrase|code|cv[cv]|jwt|otp|psk|sas|authoriz|card|^(?:value|plaintext|primary|secondary|number|pan|sha1)$|pin|pfx|pkcs|kek|answer|intercom|cookie|salt|dsn|conn|cred|protected|^(?:data|content|payload|d[pq]?|[pqk]|qi)$/i

/** What follows a secret's name and is still the secret: `secret_value`, `privateKeyPem`. */
const FORM =
  /(?<!store)(?: (?:values?|data|text|binary|plain|plaintext|raw|pem|json|base|b|hex|hash|list|blob|bytes|contents?|material|encrypted|encoded|digest|confirm(?:ation)?|live|test|prod|sandbox))+$|(?<=password|secret|token|key) (?:for|or) .*|(?<=secret|token|key) string$/
const SECRET_NAME = new RegExp(
  `(?:\\b|(?=secret|passw))${anyOf(`${SECRETS}, \\w+ pwd?, (?:db|smtp|ftp|user|admin|root|key|auth|proxy|access) pass, jwt, psk,
    t?otp(?: code| seed| ur[il])?, sas(?: ur[il])?, dsn, conn(?:ection)? ?str, cred, protected setting, hmac,
    passwort, kennwort, wachtwoord, senha, contrasena, mot de passe,
    secret key base, key (?:private|secret), secret (?:word|phrase|code), pfx, kek, key ?wrap (?:kek|mack?),
    key ?store (?:encoded|content), (?:password|security|secret) (?:question )?answer, password (?:hash )?salt`)}s?$`,
)
/** Intercom's hash lets its holder pass for the user. */
const SECRET_HASH = /\b(?:pwd?|pass|intercom(?: user)?) (?:hash|hmac)$/
const COUNTS =
  /\b(?:max|min|maximum|minimum|total|count|number of|days|last|no|with|without|force|change|forgot|digits)\b/
const NUMERIC = /(?:\bpin|pin (?:code|number)|passcode|password|otp|cv[cv]|number|pan)$/

/** Prose whose subject is a name or a flag. After a secret or a linking word, as in "Secret for the ID of…", it is none. */
const NAME_OF =
  `^(?:(?!(?:${SECRETS}|token|key|for|with|by|in|from|under|used|that|and)\\b)\\w+ ){0,5}?` +
  `${anyOf('names?, arn, ids?, identifiers?, uuid, reference, path')} (?:of|to) `
const FLAG = '^(?:\\w+ )?(?:whether|indicates if|if true)\\b'
const NAMES_SOMETHING = new RegExp(`${NAME_OF}|${FLAG}|^(?:\\w+ ){0,2}number of \\w+s\\b`)
/** Only the name of a secret, or of its store, outweighs a field's own name. The path to a database may hold its password. */
const NAMES_A_SECRET = new RegExp(
  `${NAME_OF}(?:(?!with|and|includ)\\w+ ){0,4}?(?:${SECRETS}|token|key|file|vault|variable)s?\\b|${FLAG}`,
)
const POINTS_TO_IT = /^(?:\w+ ){0,8}?(?:arn|resource name|secrets? manager|iam role)\b/
const PREAMBLE = /^(?:(?:(?:input|output|read|write) only|optional|required|immutable|gets or sets|gets|specifies) )+/
const HINT =
  /\b(?:last|first) (?:\d|four|six|eight)\b|\b(?:masked|truncated|obfuscated|redacted) (?:\w+ ){0,2}(?:key|token|number|pan|secret|version)/

/** Prose whose subject is a secret, as in "The body of the private key" or "An optional secret value that…". A URL loses only its password. */
const DESCRIBES_SECRET = new RegExp(
  `^(?:${anyOf(`the, an?, your, this, is, and, optional, arbitrary, full, raw, actual, generated, new, current, temporary, initial,
    shared, encrypted, encoded, plain ?text, base ?(?:64)?, pem, (?:value|body|contents?) of`)} )*(?:(?:client|user s|admin|account|login|oauth|app) )?` +
    `(?!credential|connection)(?:${SECRETS}|sas ur[il])(?: (?:value|data|string|credentials file))?(?:$| (?:for|used|to|that|which|of|in|with|must)\\b)`,
)
const WARNS = new RegExp(
  `\\b${anyOf(`(?:keep (?:it|this)(?: \\w+)?|be kept)(?: a)? (?:secret|confidential), (?:do not|never) share (?:it|this),
    treat(?:ed)? (?:it |this )?(?:as|like) a (?:password|secret), (?:shown|displayed|returned) only once, only (?:shown|displayed) once,
    (?:begins|starts|prefixed)(?: with)? sk`)}\\b`,
)
/** "The URL includes the session token". A link to a page of results has a token too. */
const CARRIES_SECRET =
  /\b(?:(?:contain|includ|embed|carr)\w*|ur[il] (?:\w+ ){0,5}with) (?:(?!not?\b)\w+ ){0,3}(?:token|secret|password|api key)\b/
const CARRIES_NONE =
  /\b(?:not|never|without|must|should|pag(?:e|es|ing|ination)|next|previous|continuation|cursor|delta|sync|file containing)\b/
/** Whoever has the HMAC of a user's id can pass for that user. */
const PROVES_IDENTITY =
  /\bidentity verification|\b(?:verif|prov|authenticat)\w+ (?:\w+ ){0,3}identity\b|\bhmac\b.*\b(?:identi[tf]y|user ?(?:s )?(?:id|email))\b/
const MENTIONS_SECRET = /secret|passw|passphr|key|token|hmac|identity|\bsas\b|confidential|share |once/i
const ABOUT_A_SECRET =
  /\b(?:ids?|identifier|names?|type|arn|ref|reference|path|file|version|hint|prefix|source|mode|status)s?$/

const HOLDER_ENDING =
  /(?: (?:response|result|resource|object|model|dto|info|details?|item|entry|list|properties|bundle|read|full|data|view|contract|value|out|output|v))+$/

const LONGEST_PROSE = 400
/** A first sentence of a word or two, such as "Output only.", is a preamble. */
const LATER_SENTENCES = /([^.]{16})\.\s.*/s

const wordsIn = (name: string): string => spaced(name).replace(FORM, '')

/** Whether the name alone says that a field is secret. */
export function isSecretName(name: string): boolean {
  if (isPlainSecretName(name)) return true
  const words = wordsIn(name)
  const isNamed = SECRET_NAME.test(words) || SECRET_HASH.test(spaced(name))
  return isNamed && !NOT_THE_SECRET.test(words) && !COUNTS.test(words) && !PAGE_TOKEN.test(words)
}

/** Whether a harmless field is unlikely to share this secret's name, which can then stand at any depth. */
export function isDistinctive(name: string): boolean {
  return isSecretName(name) || wordsIn(name).endsWith(' token')
}

/** Whether some description or holder could make a field of this name a secret. */
export function isCandidate(name: string): boolean {
  if (!MAY_BE_SECRET.test(name)) return false
  const words = wordsIn(name)
  return isSecretName(name) || (isDoubtful(words) && !NOT_THE_SECRET.test(words))
}

/** Whether the description alone says that a field is secret, under a name that need not. */
export function isDescribedAsSecret(name: string, description: string): boolean {
  if (!MENTIONS_SECRET.test(description.slice(0, LONGEST_PROSE))) return false
  const prose = proseOf(description)
  const words = spaced(name)
  if (/\b(?:ur[il]|link)$/.test(words) && CARRIES_SECRET.test(prose)) return !CARRIES_NONE.test(`${words} ${prose}`)
  if (/\b(?:hash|hmac|signature)$/.test(words) && PROVES_IDENTITY.test(prose)) return true
  if (!DESCRIBES_SECRET.test(prose) && !WARNS.test(prose)) return false
  if (ABOUT_A_SECRET.test(words) || NOT_THE_SECRET.test(words) || PAGE_TOKEN.test(words)) return false
  return !MANAGED.test(prose) && !HINT.test(prose)
}

export function isSecretField(field: ResponseField): boolean {
  const name = wordsIn(field.name)
  const prose = proseOf(field.description)
  if (field.type === 'number' && !NUMERIC.test(name)) return false
  if (field.type === 'opaque') return /(?:secret|credential|password)s?$/.test(name) && isSecretName(field.name)
  // Later sentences tell how the secret is stored or shown elsewhere, and not what the field is.
  const opening = proseOf(field.description.replace(LATER_SENTENCES, '$1'))
  if (isPlainSecretName(field.name)) return name.includes('pass') || !NAMES_A_SECRET.test(opening)
  if (HINT.test(opening)) return false
  if (isSecretName(field.name)) {
    const isPointer = name.endsWith('key') ? MANAGED.test(`${name} ${prose}`) : POINTS_TO_IT.test(opening)
    return !isPointer && !NAMES_A_SECRET.test(opening)
  }
  if (NAMES_SOMETHING.test(opening) && !/(?:number|pan)$/.test(name)) return false
  if (isDescribedAsSecret(field.name, field.description)) return true
  const holders = field.holders.map((holder) => spaced(holder).replace(HOLDER_ENDING, ''))
  const siblings = field.siblings.map(spaced)
  return isSecretHere({ name, prose, holders, siblings, around: [prose, ...holders, ...siblings].join(', ') })
}

function proseOf(description: string): string {
  const text = description.slice(0, LONGEST_PROSE).toLowerCase()
  return (text.replace(/<[^<>]*>/g, ' ').match(/[a-z\d]+/g) ?? []).join(' ').replace(PREAMBLE, '')
}
