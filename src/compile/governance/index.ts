import type { Report } from '../../base/errors.js'
import { createFilter, type FilterTarget } from '../../manifest/filter.js'
import type { Annotations, Manifest, Tool, ToolPolicy } from '../../manifest/types.js'
import type { Operation } from '../../openapi/types.js'
import type { Context } from '../context.js'
import { listsOf, type Results } from '../secrets/index.js'
import { conclude, type Draft, draftFor, overrule, tighten } from './settings.js'
import { readStated, type Stated } from './stated.js'
import { readWording } from './wording.js'

export { checkExtensions } from './extensions.js'

export interface Verdict {
  annotations: Annotations
  policy: ToolPolicy
  withheld?: 'unpublished' | 'filtered'
  /** Set by a rule. */
  name?: string
  /** Set by a rule. */
  description?: string
}

export interface Governance {
  /** Takes every operation once, with its unique tool name. */
  judge(operation: Operation, name: string): Verdict
  /** Checks the matching rules' conditions against a finished tool's arguments, and adds them to its policy. */
  attachConditions(tool: Tool, operation: Operation, $defs: Manifest['$defs']): void
  /** Reports the filters and rules that matched nothing. */
  finish(): void
}

export async function createGovernance(context: Context, results: Results): Promise<Governance> {
  const { options, report } = context
  const { document } = context.description
  const reportInConfig: Report = (diagnostic) => report({ ...diagnostic, file: options.configFile })
  const rules = options.rules
    ? await (await import('./rules.js')).loadRules(options, results, reportInConfig)
    : undefined
  const filter = options.operations && createFilter(options.operations)
  const ofDocument = readStated(document, 'the document', report)
  const ofPathItems = new Map<object, Stated>()

  function describe(operation: Operation): Draft {
    const { pathItem, node } = operation
    const ofPathItem = ofPathItems.get(pathItem.value) ?? readStated(pathItem, 'the path item', report)
    ofPathItems.set(pathItem.value, ofPathItem)
    const own = readStated(node, 'the operation', report)
    const draft = draftFor(operation.method)
    for (const reason of readWording(context, operation, draft.state, results)) tighten(draft, reason)
    // What cannot be masked needs a grant instead.
    const result = results.of(operation)
    const [unmaskable] = result.content === 'other' ? (listsOf(result).unmasked ?? []) : []
    if (unmaskable) {
      const detail = `the secret "${unmaskable}" in a response that is not JSON`
      tighten(draft, { source: 'wording', detail, set: { sensitivity: 'sensitive' } })
    }
    for (const { extensions, hints } of [ofDocument, ofPathItem]) {
      for (const reason of extensions) tighten(draft, reason)
      for (const reason of hints) tighten(draft, reason)
    }
    for (const reason of own.extensions) overrule(draft, reason)
    for (const reason of own.hints) tighten(draft, reason)
    return draft
  }

  return {
    judge(operation, name) {
      const draft = describe(operation)
      const { operationId, method, path, tags } = operation
      const target: FilterTarget = { name, aliases: operationId ? [operationId] : [], method, path, tags }
      const texts = rules?.apply(operation, target, draft)
      const verdict: Verdict = Object.assign(conclude(draft), texts)
      Object.assign(verdict.policy, rules?.listsFor(operation))
      Object.assign(verdict.policy, listsOf(results.of(operation), verdict.policy))
      if (filter && !filter.keeps(target)) verdict.withheld = 'filtered'
      if (!draft.state.publish) verdict.withheld = 'unpublished'
      return verdict
    },
    attachConditions: (tool, operation, $defs) => rules?.attachConditions(tool, operation, $defs),
    finish() {
      for (const problem of filter?.problems() ?? []) reportInConfig(problem)
      rules?.finish()
    },
  }
}
