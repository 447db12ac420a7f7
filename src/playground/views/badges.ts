import { clipped, el } from '../dom.js'
import type { ToolRow } from '../worker/rows.js'

export function route({ method, path }: ToolRow): HTMLElement {
  const segments = clipped(path)
    .split(/(?=\/)/)
    .flatMap((segment) => [segment, el('wbr')])
  return el('code.route', el('b', method), ' ', ...segments)
}

export function annotationBadges({ annotations: { readOnly, destructive, idempotent } }: ToolRow): HTMLElement {
  return el(
    'div.badges',
    readOnly ? badge('plain', 'read-only') : destructive ? badge('bad', 'destructive') : badge('info', 'writes'),
    idempotent && !readOnly && badge('plain', 'idempotent'),
  )
}

export function policyBadges({ policy, annotations }: ToolRow): HTMLElement {
  return el(
    'div.badges',
    policy.default === 'allow' ? badge('good', 'open') : badge('warn', 'grant'),
    annotations.requiresApproval && badge('bad', 'approval'),
    policy.sensitivity !== 'internal' && badge('plain', policy.sensitivity),
  )
}

function badge(tone: 'good' | 'info' | 'warn' | 'bad' | 'plain', text: string): HTMLElement {
  return el(`span.badge.${tone}`, text)
}
