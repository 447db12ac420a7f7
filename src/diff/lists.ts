import type { ChangeCode } from '../base/codes.js'
import { coveredBy } from '../manifest/response-fields.js'
import type { ToolPolicy } from '../manifest/types.js'
import type { Note } from './types.js'

type Wording = [code: ChangeCode, message: string]

/** A list in a tool's policy, and what it is called when an entry comes or goes. */
interface List {
  of(policy: ToolPolicy): string[] | undefined
  /** Where an entry also counts as present. */
  alsoIn?(policy: ToolPolicy): string[] | undefined
  gainTightens: boolean
  gained: Wording
  lost?: Wording
}

const LISTS: List[] = [
  {
    of: ({ secrets }) => secrets,
    alsoIn: ({ mask }) => mask,
    gainTightens: true,
    gained: ['secret-marked', 'The field is masked as a secret. Where nothing can mask it, the tool needs a grant.'],
    lost: ['mask-lifted', 'The field is no longer marked as a secret.'],
  },
  {
    of: ({ mask }) => mask,
    gainTightens: true,
    gained: ['mask-added', 'The field is masked. Where nothing can mask it, the tool is denied.'],
    lost: ['mask-lifted', 'The owner no longer masks the field.'],
  },
  {
    of: ({ reveal }) => reveal,
    gainTightens: false,
    gained: ['secret-revealed', 'The field is no longer masked, whatever it holds.'],
    lost: ['reveal-removed', 'The field is masked again if it is a secret.'],
  },
  {
    // An entry also goes when only its mark does, which hides nothing. The lists above say when it is masked again.
    of: ({ unmasked }) => unmasked,
    gainTightens: false,
    gained: ['secret-unmasked', 'The tool returns this secret, and nothing masks it.'],
  },
  {
    of: ({ impersonate }) => impersonate,
    gainTightens: false,
    gained: ['impersonation-allowed', 'A caller may now act as someone else.'],
    lost: ['impersonation-denied', 'A caller may no longer act as someone else.'],
  },
]

export function compareLists(before: ToolPolicy, after: ToolPolicy, note: Note): void {
  for (const { of, alsoIn, gainTightens, gained, lost } of LISTS) {
    const noteMissing = (from: ToolPolicy, other: ToolPolicy, tightens: boolean, [code, message]: Wording): void => {
      const isCovered = coveredBy([...(of(other) ?? []), ...(alsoIn?.(other) ?? [])])
      for (const at of of(from) ?? [])
        if (!isCovered(at)) note(tightens ? 'tightened' : 'loosened', { code, message, at })
    }
    noteMissing(after, before, gainTightens, gained)
    if (lost) noteMissing(before, after, !gainTightens, lost)
  }
}
