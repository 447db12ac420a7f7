import type { ChangeCode } from '../base/codes.js'
import type { JsonSchema, Tool } from '../manifest/types.js'
import { isEqual, noteUnknownFields } from './equal.js'
import { compareLists, LIST_FIELDS } from './lists.js'
import type { Prover } from './schema/applicators.js'
import type { Direction, Note } from './types.js'

/** Values from the loosest to the strictest, and what a move each way is called. */
interface Scale {
  of(tool: Tool): unknown
  order: unknown[]
  loosened: [code: ChangeCode, message: string]
  tightened: [code: ChangeCode, message: string]
}

const SCALES: Scale[] = [
  {
    of: ({ policy }) => policy.default,
    order: ['allow', 'deny'],
    loosened: ['grant-lifted', 'Any authenticated caller may now call it, without a grant.'],
    tightened: ['grant-required', 'It now needs a grant.'],
  },
  {
    of: ({ annotations }) => annotations.requiresApproval,
    order: [false, true],
    loosened: ['approval-lifted', 'It no longer needs an approval.'],
    tightened: ['approval-required', 'It now needs an approval.'],
  },
  {
    of: ({ policy }) => policy.sensitivity,
    order: ['public', 'internal', 'sensitive', 'restricted'],
    loosened: ['sensitivity-lowered', 'Its sensitivity is lower.'],
    tightened: ['sensitivity-raised', 'Its sensitivity is higher.'],
  },
  // Clients confirm, cache and retry by these three.
  {
    of: ({ annotations }) => annotations.readOnly,
    order: [true, false],
    loosened: ['annotation-loosened', 'It is now marked read-only.'],
    tightened: ['annotation-tightened', 'It is no longer marked read-only.'],
  },
  {
    of: ({ annotations }) => annotations.destructive,
    order: [false, true],
    loosened: ['annotation-loosened', 'It is no longer marked destructive.'],
    tightened: ['annotation-tightened', 'It is now marked destructive.'],
  },
  {
    of: ({ annotations }) => annotations.idempotent,
    order: [true, false],
    loosened: ['annotation-loosened', 'It is now marked idempotent.'],
    tightened: ['annotation-tightened', 'It is no longer marked idempotent.'],
  },
]

const ANNOTATIONS = ['readOnly', 'destructive', 'idempotent', 'requiresApproval']
const POLICY_FIELDS = ['default', 'sensitivity', 'reasons', 'require', 'approveWhen', 'bodyFields', ...LIST_FIELDS]

/** `rules` proves schemas of the new manifest to lie within those of the old. */
export function comparePolicy(before: Tool, after: Tool, rules: Prover, note: Note): void {
  for (const scale of SCALES) {
    const [was, is] = [scale.of(before), scale.of(after)]
    if (was === is) continue
    const direction = scale.order.indexOf(is) > scale.order.indexOf(was) ? 'tightened' : 'loosened'
    const [code, message] = scale[direction]
    note(direction, { code, message, ...(typeof is === 'string' && { before: was, after: is }) })
  }
  compareRules(before, after, rules, note)
  compareLists(before.policy, after.policy, note)
  noteUnknownFields(before.annotations, after.annotations, ANNOTATIONS, note)
  noteUnknownFields(before.policy, after.policy, POLICY_FIELDS, note)
}

/** A kind of rule, as the schema of the arguments that it lets straight through, and what a change of it is called. */
const RULES = [
  {
    field: 'require',
    code: 'rule-changed',
    passing: (conditions: JsonSchema[] = []): JsonSchema => ({ allOf: conditions }),
    loosened: 'Its rules may now let through arguments that they refused.',
    tightened: 'Its rules are stricter.',
    neutral: 'Its rules are written differently, to the same effect.',
  },
  {
    field: 'approveWhen',
    code: 'approval-rule-changed',
    passing: (conditions: JsonSchema[] = []): JsonSchema => conditions.length === 0 || { not: { anyOf: conditions } },
    loosened: 'Some calls that needed an approval may no longer need one.',
    tightened: 'More calls need an approval.',
    neutral: 'Its conditions for approval are written differently, to the same effect.',
  },
] as const

function compareRules({ policy: before }: Tool, { policy: after }: Tool, rules: Prover, note: Note): void {
  for (const rule of RULES) {
    const [was, is] = [before[rule.field], after[rule.field]]
    if (!was && !is) continue
    const direction = directionOf(rule.passing(was), rule.passing(is), rules)
    if (direction !== 'neutral' || !isEqual(was, is))
      note(direction, { code: rule.code, message: rule[direction], before: was, after: is })
  }
  if (before.bodyFields && !(after.bodyFields && before.bodyFields.every((name) => after.bodyFields?.includes(name)))) {
    const message = 'Fewer body fields are guarded against duplicates and letter-case variants.'
    note('loosened', { code: 'body-guard-lifted', message, before: before.bodyFields, after: after.bodyFields })
  }
}

function directionOf(before: JsonSchema, after: JsonSchema, prover: Prover): Direction {
  if (prover.gapBetween(after, before)) return 'loosened'
  return prover.reversed.gapBetween(before, after) ? 'tightened' : 'neutral'
}
