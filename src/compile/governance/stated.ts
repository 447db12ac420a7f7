import type { Report } from '../../base/errors.js'
import type { PolicySettings, Reason } from '../../manifest/types.js'
import type { Node } from '../../openapi/node.js'
import { HINT_KEYS, readHints } from './hints.js'
import { isTightening, SCALES, SETTING_NAMES, type SettingValue } from './settings.js'

export const PREFIX = 'x-tool-'

/** What one object of the description says about policy. */
export interface Stated {
  extensions: Required<Reason>[]
  hints: Required<Reason>[]
}

const NOTHING: Stated = { extensions: [], hints: [] }

/** The valid policy extensions of an object. `checkExtensions` reports the others. */
export function settingsOf(object: Node['value']): PolicySettings {
  const entries = SETTING_NAMES.map((name) => [name, object[PREFIX + name] as SettingValue] as const)
  return Object.fromEntries(entries.filter(([name, value]) => SCALES[name].includes(value)))
}

export function readStated(
  node: Node,
  where: 'the document' | 'the path item' | 'the operation',
  report: Report,
): Stated {
  if (!Object.keys(node.value).some((key) => key.startsWith(PREFIX) || HINT_KEYS.has(key))) return NOTHING
  const settings = settingsOf(node.value)
  const counted = SETTING_NAMES.filter(
    (name) => name in settings && (where === 'the operation' || isTightening(name, settings[name])),
  )
  return {
    extensions: counted.map((name) => ({
      source: 'extension',
      detail: `${PREFIX}${name} on ${where}`,
      set: { [name]: settings[name] },
    })),
    hints: readHints(node, where, report),
  }
}
