import { canonicalText } from '../../base/canonical.js'
import type { Diagnostic, Report } from '../../base/errors.js'
import type { BodyAlternative, BodyFormat, JsonSchema, SchemaObject, Tool } from '../../manifest/types.js'
import { BRANCH_KEYWORDS, propertiesOf } from '../../schema/keywords.js'
import { type Defs, partsOf } from '../../schema/subschemas.js'
import { closeCondition } from './condition-closing.js'
import { fitCondition } from './condition-fit.js'
import { syntaxFaults } from './condition-syntax.js'
import type { PlacedRule } from './rule-settings.js'

interface Condition {
  field: 'require' | 'approveWhen'
  written: SchemaObject
  /** The canonical text of what the manifest gets. */
  closed: string
  pointer: string
}

type AttachConditions = (tool: Tool, matching: PlacedRule[], $defs: Defs) => void

/** Checks each rule's conditions once, and returns the function that adds some rules' conditions to a tool. */
export function prepareConditions(rules: PlacedRule[], report: Report): AttachConditions {
  function prepare(field: Condition['field'], written: SchemaObject | undefined, pointer: string): Condition[] {
    if (!written) return []
    const faults = syntaxFaults(written, pointer)
    for (const [at, message] of faults)
      report({ severity: 'error', code: 'rule-condition-invalid', message, pointer: at })
    if (faults.length > 0) return []
    return [{ field, written, pointer, closed: canonicalText(closeCondition(written, field === 'require')) }]
  }

  const prepared = new Map(
    rules.map((rule) => [
      rule,
      [
        ...prepare('require', rule.require, `${rule.pointer}/require`),
        ...prepare('approveWhen', rule.approve_when, `${rule.pointer}/approve_when`),
      ],
    ]),
  )
  return (tool, matching, $defs) => {
    const conditions = matching.flatMap((rule) => prepared.get(rule) ?? [])
    for (const condition of conditions) fitToTool(tool, condition, $defs, report)
    for (const field of ['require', 'approveWhen'] as const) {
      const texts = new Set(conditions.filter((condition) => condition.field === field).map(({ closed }) => closed))
      if (texts.size > 0) tool.policy[field] = [...texts].sort().map((text): JsonSchema => JSON.parse(text))
    }
  }
}

const isOpaque = ({ encoding }: BodyFormat): boolean => encoding === 'text' || encoding === 'binary'

/** Fits the condition to the tool, and records what it reads of the body. */
function fitToTool(tool: Tool, { field, written, pointer }: Condition, $defs: Defs, report: Report): void {
  const { http, policy } = tool
  const problems: Diagnostic[] = []
  const reads = fitCondition(written, pointer, {
    tool,
    $defs,
    isRequired: field === 'require',
    report: (problem) => problems.push(problem),
  })
  const inBody = Object.entries(http.arguments).flatMap(([argument, place]) =>
    place.in === 'body'
      ? reads.filter(([first]) => first === argument || first === '*').map(([, ...rest]) => [place.name, ...rest])
      : [],
  )
  if (http.body && inBody.length > 0 && isOpaque(http.body)) {
    const message = `The body of ${tool.name} is ${http.body.mediaType}, which no condition can see into. Require an approval or block the tool instead.`
    report({ severity: 'error', code: 'rule-opaque-body', message, pointer })
    return
  }
  for (const problem of problems) report(problem)
  if (!http.body || inBody.length === 0) return
  const names = inBody.flat().filter((name): name is string => name !== undefined && name !== '*')
  policy.bodyFields = [...new Set([...(policy.bodyFields ?? []), ...names])].sort()
  // The same fields sent as XML, or changed by a JSON Patch, would go unread.
  const { alternatives = [], ...body } = http.body
  const readable = alternatives.filter((other) => !isOpaque(other) && hasSameFields(tool, other, inBody, $defs))
  http.body = readable.length > 0 ? { ...body, alternatives: readable } : body
}

/** Whether another media type has the fields that are read, and none that the tool lacks or declares otherwise. */
function hasSameFields(tool: Tool, { schema }: BodyAlternative, reads: unknown[][], $defs: Defs): boolean {
  if (schema === undefined) return true
  const fieldsOf = (root: JsonSchema): [string, JsonSchema][] =>
    partsOf([root], $defs, BRANCH_KEYWORDS).flatMap((part) => Object.entries(propertiesOf(part)))
  const isFlattened = tool.http.arguments.body?.in !== 'body' || tool.http.arguments.body.name !== undefined
  const own = new Set(isFlattened ? [] : fieldsOf(tool.inputSchema.properties.body ?? true).map(canonicalText))
  const fields = fieldsOf(schema)
  return (
    fields.length > 0 &&
    fields.every((field) => own.has(canonicalText(field))) &&
    reads.every(([first]) => first === undefined || fields.some(([name]) => name === first))
  )
}
