import type { ChangeCode } from '../base/codes.js'
import { coveredBy } from '../manifest/response-fields.js'
import type { ToolPolicy } from '../manifest/types.js'
import { isEqual } from './equal.js'
import type { Note } from './types.js'

type Wording = [code: ChangeCode, message: string]

/** A list in a tool's policy, and what it is called when an entry comes or goes. */
interface PolicyList {
  field: 'secrets' | 'mask' | 'reveal' | 'unmasked' | 'impersonate'
  /** Where an entry also counts as present. */
  alsoIn?: 'mask'
  gainTightens: boolean
  gained: Wording
  lost?: Wording
}

const LISTS: PolicyList[] = [
  {
    field: 'secrets',
    alsoIn: 'mask',
    gainTightens: true,
    gained: ['secret-marked', 'The field is masked as a secret. Where nothing can mask it, the tool needs a grant.'],
    lost: ['mask-lifted', 'The field is no longer marked as a secret.'],
  },
  {
    field: 'mask',
    gainTightens: true,
    gained: ['mask-added', 'The field is masked. Where nothing can mask it, the tool is denied.'],
    lost: ['mask-lifted', 'The owner no longer masks the field.'],
  },
  {
    field: 'reveal',
    gainTightens: false,
    gained: ['secret-revealed', 'The field is no longer masked, whatever it holds.'],
    lost: ['reveal-removed', 'The field is masked again if it is a secret.'],
  },
  {
    // An entry also goes when only its mark does, which hides nothing. The lists above say when it is masked again.
    field: 'unmasked',
    gainTightens: false,
    gained: ['secret-unmasked', 'The tool returns this secret, and nothing masks it.'],
  },
  {
    field: 'impersonate',
    gainTightens: false,
    gained: ['impersonation-allowed', 'A caller may now act as someone else.'],
    lost: ['impersonation-denied', 'A caller may no longer act as someone else.'],
  },
]

export const LIST_FIELDS = LISTS.map(({ field }) => field)

export function compareLists(before: ToolPolicy, after: ToolPolicy, note: Note): void {
  for (const { field, alsoIn, gainTightens, gained, lost } of LISTS) {
    if (isEqual(before[field], after[field])) continue
    const noteMissing = (from: ToolPolicy, other: ToolPolicy, tightens: boolean, [code, message]: Wording): void => {
      const isCovered = coveredBy([...(other[field] ?? []), ...((alsoIn && other[alsoIn]) ?? [])])
      for (const at of from[field] ?? [])
        if (!isCovered(at)) note(tightens ? 'tightened' : 'loosened', { code, message, at })
    }
    noteMissing(after, before, gainTightens, gained)
    if (lost) noteMissing(before, after, !gainTightens, lost)
  }
}
