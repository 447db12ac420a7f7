import type { ErrorObject, ValidateFunction } from 'ajv/dist/2020.js'
import schema from '../../schemas/config.schema.json' with { type: 'json' }
import { canonicalText } from '../base/canonical.js'
import type { Diagnostic } from '../base/errors.js'
import { HTTP_TOKEN } from '../base/http.js'
import { isObject, pointerKeys, pointerTo } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'

/** `tests` is left to `toolseal test`, so that a slip there stops no build and no server. */
export function configProblems(config: unknown): Promise<Diagnostic[]> {
  if (!isObject(config)) return schemaProblems(config)
  const { tests: _, ...rest } = config
  return schemaProblems(rest)
}

/** Checks a configuration against its JSON Schema. No message repeats a value, which could be a secret. */
export async function schemaProblems(config: unknown): Promise<Diagnostic[]> {
  try {
    canonicalText(config)
  } catch {
    const message = 'The configuration holds something that JSON cannot: a cycle, an infinite number or broken Unicode.'
    return [{ severity: 'error', code: 'config-invalid', message }]
  }
  // A missing colon makes a header's value part of its name, which the errors below would show.
  const headers = isObject(config) && isObject(config.headers) ? Object.keys(config.headers) : []
  if (headers.some((name) => !HTTP_TOKEN.test(name))) {
    const message = 'A name under `headers` is not a header name. Write each as `Name: value`.'
    return [{ severity: 'error', code: 'config-invalid', message, pointer: '/headers' }]
  }
  const { isConfig, isProvider } = await import('./validators.js')
  const problems = isConfig(config) ? [] : withoutOtherBranches(isConfig.errors ?? []).map(explain)
  const auth = isObject(config) ? config.auth : undefined
  if (auth === undefined) return problems
  if (!Array.isArray(auth)) return [...problems, ...providerProblems(isProvider, auth, '/auth')]
  return [...problems, ...auth.flatMap((provider, index) => providerProblems(isProvider, provider, `/auth/${index}`))]
}

/** A union's errors speak of every branch. Only the branch of the value's own type counts, or else the list of types. */
function withoutOtherBranches(errors: ErrorObject[]): ErrorObject[] {
  return errors.reduce<ErrorObject[]>((kept, error) => {
    if (error.keyword !== 'anyOf') return kept.concat(error)
    const { instancePath } = error
    const branches = kept.splice(
      kept.findLastIndex((each) => !`${each.instancePath}/`.startsWith(`${instancePath}/`)) + 1,
    )
    const misfits = branches.filter((each) => each.instancePath === instancePath && each.keyword === 'type')
    const own = branches.filter((each) => !misfits.some(({ parentSchema }) => parentSchema === each.parentSchema))
    const type = misfits.flatMap(({ params, parentSchema }) =>
      parentSchema?.const ? `"${parentSchema.const}"` : params.type,
    )
    return kept.concat(own.length > 0 ? own : { ...error, keyword: 'type', params: { type } })
  }, [])
}

const { BearerConfig, BasicConfig, ApiKeyConfig, OAuth2Config } = schema.$defs
const PROVIDERS = [BearerConfig, BasicConfig, ApiKeyConfig, OAuth2Config]

function providerProblems(validate: ValidateFunction, provider: unknown, pointer: string): Diagnostic[] {
  const refuse = (fault: string, code: Diagnostic['code'] = 'config-invalid'): Diagnostic[] => [
    { severity: 'error', code, message: `${subjectAt(pointer)} ${fault}.`, pointer },
  ]
  const given = isObject(provider) ? provider : {}
  const own = PROVIDERS.find(({ properties }) => properties.type.const === given.type)
  if (!own)
    return refuse(
      `needs a \`type\` that is one of ${PROVIDERS.map(({ properties }) => properties.type.const).join(', ')}`,
    )
  const keys = Object.keys(own.properties)
  // A missing colon makes a value part of its key, so the key is not shown.
  if (Object.keys(given).some((key) => !keys.includes(key)))
    return refuse(`has an unknown key. Its keys are ${keys.join(', ')}`, 'config-unknown-key')
  if (String(given.name).includes('${')) return refuse('cannot have a variable in its `name`, which a build reads')
  const errors = validate(given) ? [] : (validate.errors ?? [])
  return errors.map((error) => explain({ ...error, instancePath: pointer + error.instancePath }))
}

function subjectAt(pointer: string): string {
  return pointer ? `\`${pointerKeys(pointer).join('.')}\`` : 'The configuration'
}

function explain({ keyword, instancePath: pointer, params, parentSchema, message, data }: ErrorObject): Diagnostic {
  if (keyword === 'additionalProperties') {
    const key: string = params.additionalProperty
    const keys = Object.keys(parentSchema?.properties ?? {})
    // `role` exists under `serve.mcp`, but at the top it is a slip for `roles`.
    const elsewhere = keys.includes(`${key}s`) ? undefined : rightPlaceOf(key, pointer)
    const advice = elsewhere ?? didYouMean(key.replace(/^x-tool-/, ''), keys)
    return {
      severity: 'error',
      code: 'config-unknown-key',
      message: `Unknown key "${key}".${advice}`,
      pointer: pointerTo(pointer, key),
    }
  }
  const allowed = params.allowedValues ?? (keyword === 'const' && [params.allowedValue])
  const fault = allowed
    ? `must be ${allowed.join(' or ')}`
    : keyword === 'type'
      ? `must be ${[params.type]
          .flat()
          .map((type) => TYPES[type] ?? type)
          .join(', or ')}`
      : params.pattern === '\\S' || keyword === 'minItems'
        ? 'must not be empty'
        : message
  const advice = allowed && typeof data === 'string' ? didYouMean(data, allowed.map(String)) : ''
  return { severity: 'error', code: 'config-invalid', message: `${subjectAt(pointer)} ${fault}.${advice}`, pointer }
}

const SECTIONS = {
  'serve.proxy': schema.$defs.ProxySettings,
  'serve.authz': schema.$defs.AuthzSettings,
  'serve.mcp': schema.$defs.McpSettings,
}

/** Advice for a key that exists, but elsewhere. */
function rightPlaceOf(key: string, pointer: string): string | undefined {
  if (key.endsWith('multi-segment'))
    return ' It belongs on a path parameter: set x-tool-multi-segment there with an overlay.'
  if (!/^(\/serve(\/\w+)?)?$/.test(pointer)) return undefined
  if (Object.hasOwn(schema.properties, key)) return ' It belongs at the top of the file.'
  if (Object.hasOwn(schema.$defs.ServeConfig.properties, key)) return ' It belongs under `serve`.'
  const places = Object.entries(SECTIONS).filter(([, { properties }]) => Object.hasOwn(properties, key))
  return places.length > 0 ? ` It belongs under ${places.map(([name]) => `\`${name}\``).join(' or ')}.` : undefined
}

const TYPES: Record<string, string> = {
  object: 'a mapping',
  array: 'a list',
  string: 'a string, in quotes if it looks like a number',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
}
