import type { ErrorObject } from 'ajv/dist/2020.js'
import { quote, quotePath } from '../base/denial.js'
import { pointerKeys } from '../base/json.js'

const MOST_ERRORS = 4
const MOST_CHOICES = 20
const SUMMARIES = new Set(['anyOf', 'oneOf', 'if'])

/** Of the errors from a union's branches, those that got furthest into the value. Never none, if there are any. */
export function mostRelevant(errors: ErrorObject[]): ErrorObject[] {
  const last = errors.at(-1)
  if (!last) throw new Error('A validation failed with no error.')
  if (errors.length === 1 || last.keyword === 'contains' || last.params.passingSchemas) return [last]
  if (last.keyword === 'propertyNames') {
    const isRefused = errors.at(-2)?.keyword === 'not'
    return [{ ...last, params: { ...last.params, isRefused } }]
  }
  const causes = errors.filter(({ keyword, propertyName }) => !SUMMARIES.has(keyword) && propertyName === undefined)
  const depth = ({ instancePath, keyword }: ErrorObject): number =>
    instancePath.split('/').length - (keyword === 'type' ? 0.5 : 0)
  const deepest = causes.reduce((most, error) => Math.max(most, depth(error)), 0)
  return causes.length === 0 ? [last] : causes.filter((error) => depth(error) === deepest).slice(0, MOST_ERRORS)
}

/** One sentence that says what to correct in the value at `path`. */
export function explain(errors: ErrorObject[], path: string[]): string {
  const clauses = errors.map((error) => clause(error, [...path, ...pointerKeys(error.instancePath)]))
  return `${[...new Set(clauses)].join(', or ')}.`
}

function clause({ keyword, params, message }: ErrorObject, path: string[]): string {
  const subject = quotePath(path)
  const member = (name: string): string => quotePath([...path, name])
  switch (keyword) {
    case 'required':
      return `${member(params.missingProperty)} is required`
    case 'additionalProperties':
    case 'unevaluatedProperties':
      return `${member(params.additionalProperty ?? params.unevaluatedProperty)} is not a known field`
    case 'propertyNames':
      return params.isRefused
        ? `${member(params.propertyName)} is read-only or reserved, and must be left out`
        : `${subject} cannot have a field named ${quote(params.propertyName)}`
    case 'type':
      return `${subject} must be of type ${[params.type].flat().join(' or ')}${params.type === 'boolean' ? ': true or false' : ''}`
    case 'const':
      return `${subject} must be ${JSON.stringify(params.allowedValue)}`
    case 'enum':
      return `${subject} must be one of ${listChoices(params.allowedValues)}`
    case 'not':
      return `${subject} cannot have this value`
    case 'false schema':
      return `${subject} must be left out`
    case 'oneOf':
      return `${subject} must fit exactly one of its alternatives${params.passingSchemas ? ', and fits several' : ''}`
    default:
      return `${subject} ${message?.replace('NOT', 'not')}`
  }
}

function listChoices(values: unknown[]): string {
  const shown = values.slice(0, MOST_CHOICES).map((value) => JSON.stringify(value))
  return shown.join(', ') + (values.length > shown.length ? ` and ${values.length - shown.length} more` : '')
}
