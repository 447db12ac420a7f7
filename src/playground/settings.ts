import { shellCommand } from '../base/visible.js'
import { byId } from './dom.js'
import type { Settings } from './worker/index.js'

const SWITCHES = {
  includeDeprecated: '--include-deprecated',
  includeHeaders: '--include-headers',
  flattenBody: '--flatten-body',
  skipInvalid: '--skip-invalid',
} as const

const form = byId<HTMLFormElement>('settings')

export function setUpSettings(onChange: () => void): void {
  form.addEventListener('change', onChange)
}

export function currentSettings(): Settings {
  const data = new FormData(form)
  const prefix = String(data.get('pathPrefix')).trim()
  const limit = data.get('descriptionLimit')
  return {
    ...Object.fromEntries(Object.keys(SWITCHES).map((name) => [name, data.has(name)])),
    operations: prefix ? { paths: [prefix] } : undefined,
    descriptionLimit: limit ? Number(limit) : undefined,
  }
}

/** The command that writes the same manifest. */
export function buildCommand(file: string, settings: Settings): string {
  const prefixes = settings.operations?.paths?.flatMap((prefix) => ['--path-prefix', prefix]) ?? []
  const switches = Object.entries(SWITCHES).flatMap(([name, flag]) => (settings[name as keyof Settings] ? flag : []))
  return shellCommand('toolseal', 'build', file.replace(/^-/, './-'), ...prefixes, ...switches)
}
