import type { ErrorObject } from 'ajv'
import schema from '../../schemas/config.schema.json' with { type: 'json' }
import { canonicalText } from '../base/canonical.js'
import type { Diagnostic } from '../base/errors.js'
import { HTTP_TOKEN } from '../base/http.js'
import { isObject, pointerKeys, pointerTo } from '../base/json.js'
import { didYouMean } from '../base/suggest.js'

/** Checks a configuration against its JSON Schema. No message repeats a value, which could be a secret. */
export async function configProblems(config: unknown): Promise<Diagnostic[]> {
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
  const { Ajv2020 } = await import('ajv/dist/2020.js')
  // Our own schema is checked by a test. Checking it here would double the cost of reading a configuration.
  const ajv = new Ajv2020({
    allErrors: true,
    verbose: true,
    meta: false,
    validateSchema: false,
    code: { optimize: false },
  })
  const validate = ajv.compile(schema)
  return validate(config) ? [] : (validate.errors ?? []).map(explain)
}

function explain({ keyword, instancePath: pointer, params, parentSchema, message }: ErrorObject): Diagnostic {
  if (keyword === 'additionalProperties') {
    const key: string = params.additionalProperty
    const advice = key.endsWith('multi-segment')
      ? ' It belongs on a path parameter: set x-tool-multi-segment there with an overlay.'
      : didYouMean(key.replace(/^x-tool-/, ''), Object.keys(parentSchema?.properties ?? {}))
    return {
      severity: 'error',
      code: 'config-unknown-key',
      message: `Unknown key "${key}".${advice}`,
      pointer: pointerTo(pointer, key),
    }
  }
  const subject = pointer ? `\`${pointerKeys(pointer).join('.')}\`` : 'The configuration'
  const allowed = params.allowedValues ?? (keyword === 'const' && [params.allowedValue])
  const fault = allowed
    ? `must be ${allowed.join(' or ')}`
    : keyword === 'type'
      ? `must be ${TYPES[params.type]}`
      : message
  return { severity: 'error', code: 'config-invalid', message: `${subject} ${fault}.`, pointer }
}

const TYPES: Record<string, string> = {
  object: 'a mapping',
  array: 'a list',
  string: 'a string, in quotes if it looks like a number',
  boolean: 'true or false',
}
