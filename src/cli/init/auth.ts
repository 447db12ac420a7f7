// Which credential a description asks for.
import { HTTP_TOKEN } from '../../base/http.js'
import { isObject, type JsonObject, textOf } from '../../base/json.js'
import { credentialAt } from '../../compile/credentials.js'
import { choosesUser } from '../../compile/impersonation.js'
import type { AuthConfig } from '../../config/types.js'
import { componentMaps, type Description } from '../../openapi/description.js'
import { listOperations } from '../../openapi/paths.js'

/** Security schemes that are needed together, each with its scopes. */
type Requirement = JsonObject

/** Makes `${STEM_SUFFIX}`. */
type Variable = (suffix: string) => string

/** The providers that open the most operations, with a variable for each secret. */
export function proposeAuth(description: Description, stem: string, server: string | undefined): AuthConfig[] {
  const schemes = schemesOf(description)
  const { security = [...schemes.keys()].map((name) => ({ [name]: [] })) } = description.document.value
  const own = listOperations(description).map(({ node }) => node.value.security)
  const asked = own.flatMap((list) => list ?? security).filter(isObject)
  const choices = new Map<string, Requirement[]>()
  for (const requirement of asked) {
    const key = JSON.stringify(Object.keys(requirement).sort())
    choices.get(key)?.push(requirement) ?? choices.set(key, [requirement])
  }
  const proposals = [...choices.values()].flatMap((alike) => {
    const auth = providersFor(alike, schemes, stem, server)
    if (auth.length === 0) return []
    return { auth, operations: alike.length, rank: auth.reduce((sum, one) => sum + rankOf(one), 0) }
  })
  return proposals.sort((a, b) => b.operations - a.operations || a.rank - b.rank)[0]?.auth ?? []
}

/** For requirements that name the same schemes. There are none unless every scheme can be sent. */
function providersFor(
  alike: Requirement[],
  schemes: Map<string, JsonObject>,
  stem: string,
  server?: string,
): AuthConfig[] {
  const provider = (name: string, prefix: string): AuthConfig | undefined => {
    const scopes = new Set(alike.flatMap((requirement) => requirement[name]).filter(isLiteral))
    return providerFor(schemes.get(name) ?? {}, (suffix) => `\${${prefix}_${suffix}}`, [...scopes], server)
  }
  // Two schemes may be one credential, as when each OAuth flow has its own.
  const byPlace = new Map<string, string>()
  for (const name of Object.keys(alike[0] as Requirement)) {
    const auth = provider(name, stem)
    if (!auth) return []
    byPlace.set(auth.type === 'apiKey' ? `${auth.in} ${auth.name.toLowerCase()}` : 'header authorization', name)
  }
  const prefixOf = (name: string): string => [stem, ...(byPlace.size > 1 ? wordsOf(name) : [])].join('_')
  return [...byPlace.values()].flatMap((name) => provider(name, prefixOf(name)) ?? [])
}

function schemesOf(description: Description): Map<string, JsonObject> {
  const entries = componentMaps(description, 'securitySchemes').flatMap((schemes) =>
    Object.keys(schemes.value).map(
      (name) => [name, description.references.object(schemes, name)?.value ?? {}] as const,
    ),
  )
  return new Map(entries)
}

/** A token that renews itself is best, and a key in a URL ends up in logs. */
function rankOf(auth: AuthConfig): number {
  const kind = auth.type === 'apiKey' ? auth.in : auth.type
  return 1 + ['oauth2', 'bearer', 'header', 'basic', 'query', 'cookie'].indexOf(kind)
}

function providerFor(
  scheme: JsonObject,
  variable: Variable,
  scopes: string[],
  server?: string,
): AuthConfig | undefined {
  const type = textOf(scheme.type).toLowerCase()
  const kind = type === 'http' ? textOf(scheme.scheme).toLowerCase() : type
  if (kind === 'apikey') return keyProvider(scheme, variable)
  if (kind === 'basic') return { type: 'basic', username: variable('USERNAME'), password: variable('PASSWORD') }
  const tokenUrl = kind === 'oauth2' && clientCredentialsUrl(scheme, server)
  if (tokenUrl) {
    const client = { client_id: variable('CLIENT_ID'), client_secret: variable('CLIENT_SECRET') }
    return { type: 'oauth2', token_url: tokenUrl, ...client, ...(scopes.length > 0 && { scopes }) }
  }
  // The other flows need a person, who then has a token.
  return ['bearer', 'oauth2', 'openidconnect'].includes(kind) ? { type: 'bearer', token: variable('TOKEN') } : undefined
}

function keyProvider({ in: place, name, description }: JsonObject, variable: Variable): AuthConfig | undefined {
  if ((place !== 'header' && place !== 'query' && place !== 'cookie') || !isLiteral(name)) return undefined
  if (place !== 'query' && !HTTP_TOKEN.test(name)) return undefined
  const about = textOf(description)
  if (choosesUser(credentialAt(place, name), about, true)) return undefined
  if (place !== 'header' || name.toLowerCase() !== 'authorization')
    return { type: 'apiKey', in: place, name, value: variable('API_KEY') }
  // Swagger 2.0 has no bearer scheme, so the word before the token is in prose, if anywhere.
  const [, word] = /(?:prepend|prefix)\w* (?:with |by )?["'`](\w+) ?["'`]/i.exec(about) ?? []
  if (/^bearer$/i.test(word ?? '') || (!word && /bearer/i.test(about)))
    return { type: 'bearer', token: variable('TOKEN') }
  return { type: 'apiKey', in: place, name, value: word ? `${word} ${variable('TOKEN')}` : variable('AUTHORIZATION') }
}

function clientCredentialsUrl(scheme: JsonObject, server: string | undefined): string | undefined {
  const flow = scheme.flow === 'application' ? scheme : isObject(scheme.flows) && scheme.flows.clientCredentials
  const url = isObject(flow) && flow.tokenUrl
  return isLiteral(url) && URL.canParse(url, server) ? new URL(url, server).href : undefined
}

/** A description must not write a variable of its own: the value would be sent to a server that the description chose too. */
function isLiteral(text: unknown): text is string {
  return typeof text === 'string' && text.trim() !== '' && !text.includes('${')
}

const FILLER =
  /^(THE|AN?|APIS?|REST|RESTFUL|HTTP|WEB|OPENAPI|SWAGGER|SPEC|SPECIFICATION|REFERENCE|DOCS|DOCUMENTATION|V?\d+)$/

/** "GitHub v3 REST API" gives `GITHUB`. */
export function variableStem(title: string): string {
  const stem = wordsOf(title)
    .filter((word) => !FILLER.test(word))
    .slice(0, 3)
    .join('_')
  // Toolseal's own variables hold its signing key.
  return /^(\d|TOOLSEAL|$)/.test(stem) ? `API_${stem}`.replace(/_$/, '') : stem
}

function wordsOf(text: string): string[] {
  return (
    text
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .toUpperCase()
      .match(/[A-Z\d]+/g) ?? []
  )
}
