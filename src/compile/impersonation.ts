import { isObject } from '../base/json.js'
import { isImpersonating } from '../manifest/impersonation.js'
import type { Credential } from '../manifest/types.js'
import type { Operation, Parameter } from '../openapi/types.js'

const SAYS_WHOM = /\b(want|wish|user|id|role|account) to impersonate\b/i
/** Of a query parameter these are said of filters and of a resource's own roles too. */
const SAYS_SO = new RegExp(
  [
    String.raw`impersonat|\bsudo\b|\b(act|acting|request|call)s? on behalf of\b|\bact(ing)? as\s*($|[.,;(])`,
    // One acts as someone. "Treat this request as a dry run" names nobody.
    String.raw`\b(act|acting|request|call)s? as (\S+ ){0,3}?\W?((sub-?)?(user|account)|member|admin|administrator|role|customer|tenant|person|someone|principal|identity|owner|organi[sz]ation)s?\b`,
  ].join('|'),
  'i',
)
/** Any credential "acts on behalf of" its owner. */
const CREDENTIAL_NAME = /key|token|secret|auth(?!or\b)|jwt|signature|session|cookie/i

/** Whether a parameter or a security scheme says whom to act as, by its name or by its description. */
export function choosesUser(parameter: Credential, about: string, isScheme = false): boolean {
  if (isImpersonating(parameter)) return true
  const says = isScheme || parameter.in === 'header' ? SAYS_SO : SAYS_WHOM
  return says.test(about) && !CREDENTIAL_NAME.test(parameter.name)
}

export function isSwitch({ schema, in: place }: Parameter): boolean {
  return place === 'query' && isObject(schema?.value) && schema.value.type === 'boolean'
}

/**
 * The parameters that an owner allows and the operation does not declare: those of a security scheme, and otherwise
 * headers. As arguments they are validated, seen by rules and covered by an approval.
 */
export function allowedParameters(
  { node }: Operation,
  declared: Parameter[],
  schemes: Credential[],
  allowed: string[],
): Parameter[] {
  const added = new Map<string, Credential>()
  for (const name of allowed) {
    const isSame = (other: { name: string }): boolean => other.name.toLowerCase() === name.toLowerCase()
    // Gitea has the header `Sudo` and the query's `sudo`. One name gives one argument, which a rule then cannot miss.
    const scheme = schemes.find((other) => other.in !== 'header' && other.name === name) ?? schemes.find(isSame)
    const place = scheme && scheme.in !== 'header' ? scheme : ({ in: 'header', name } as const)
    if (!declared.some(isSame) && (scheme || isImpersonating(place)))
      added.set(`${place.in} ${name.toLowerCase()}`, place)
  }
  return Array.from(added.values(), ({ in: place, name }) => ({
    in: place as Parameter['in'],
    name,
    required: false,
    about: 'Whom to act as.',
    node: { ...node, value: {} },
    schema: { ...node, value: { type: 'string' } },
  }))
}
