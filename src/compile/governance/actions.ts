import { compareText, textOf } from '../../base/json.js'
import { declaredParameters } from '../../openapi/parameters.js'
import type { Operation, Parameter } from '../../openapi/types.js'
import { COMPOSITION_KEYWORDS } from '../../schema/keywords.js'
import type { Context } from '../context.js'
import { type FoundWord, wordsOf } from './verbs.js'
import { kindOf } from './vocabulary.js'

const ACTION_NAME = /^(?:\w+ )?(?:action|command|cmd|op|operation|verb|do)(?: name| type)?$/
/** Records of actions are filtered by them, and permissions are asked about them. */
const ABOUT_ACTIONS =
  /\b(?:logs?|audits?|events?|history|activit(?:y|ies)|permissions?|privileges?|can|allowed|stat(?:istic)?s|filter\w*|only (?:return|include|show))\b/
const LISTS = /\b(?:list|lists|search|find|query|count)\b/
/** These say how a thing is done: `hard_reboot`. */
const MANNER = /^(?:hard|soft|force|forced|graceful) /
const SWITCHES = /^(?:(?:power|turn|switch) ?(?:on|off|up|down|cycle)|hibernate|wake ?(?:up)?)$/
/** A state to be put in where an action is asked for, and otherwise perhaps one to be listed. */
const POSITIONS = /^(?:on|off|up|down|cycle|sleep|standby)$/

/** The changing verbs among the values of a parameter that chooses what the operation does: `GET /servers/{id}/{action}`. */
export function changingActions(context: Context, operation: Operation): FoundWord[] {
  const { parameters } = declaredParameters(context.description, operation)
  const verbs = parameters.flatMap((parameter) => {
    const isLast = parameter.in === 'path' && operation.path.endsWith(`{${parameter.name}}`)
    if (!isLast && !/act|com|cmd|op|verb|do/i.test(parameter.name)) return []
    const isNamed =
      (parameter.in === 'path' || parameter.in === 'query') && ACTION_NAME.test(wordsOf(parameter.name).join(' '))
    const found = isNamed || isLast ? verbsOf(context, parameter, isNamed) : []
    return found.length === 0 || isFilter(operation, parameter) ? [] : found
  })
  return verbs.sort(compareText).map((word) => ({ word, where: 'parameters' }))
}

function verbsOf({ schemas }: Context, { schema, node }: Parameter, isNamed: boolean): string[] {
  const values = schema
    ? schemas.fields.parts(schema, COMPOSITION_KEYWORDS).flatMap(({ value }) => value.enum ?? value.const ?? [])
    : []
  const isSure = (word: string): boolean => kindOf(word) === 'plain' || kindOf(word) === 'usual' || SWITCHES.test(word)
  if (values.length > 0) {
    const phrases = values.map((value) => wordsOf(textOf(value)).join(' ').replace(MANNER, ''))
    const verbs = phrases.map((phrase) => (SWITCHES.test(phrase) ? phrase : (phrase.split(' ')[0] as string)))
    const positions = phrases.filter((phrase) => POSITIONS.test(phrase))
    if (isNamed) return [...verbs.filter((word) => isSure(word) || kindOf(word) === 'doubtful'), ...positions]
    // Under another name the values may be of any kind, so most must be verbs, or positions beside a verb.
    const sure = verbs.filter(isSure)
    return 2 * (sure.length + positions.length) > verbs.length ? sure : []
  }
  // Prose has verbs of its own, so one is not enough: "The action to set".
  const listed = new Set(isNamed ? wordsOf(textOf(node.value.description ?? '')).filter(isSure) : [])
  return listed.size > 1 || listed.has('reboot') || listed.has('shutdown') ? [...listed] : []
}

function isFilter({ path, operationId = '', summary = '' }: Operation, parameter: Parameter): boolean {
  const wording = [path, operationId, summary].flatMap(wordsOf).join(' ')
  const own = wordsOf(textOf(parameter.node.value.description ?? '')).join(' ')
  return ABOUT_ACTIONS.test(wording) || /\bfilter|\bonly\b/.test(own) || (!parameter.required && LISTS.test(wording))
}
