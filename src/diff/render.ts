import { visible } from '../base/visible.js'
import type { Change, ManifestDiff, TextChange } from './types.js'

/** How a format writes the pieces of a report. Whatever comes from a manifest goes through `quote`. */
interface Style {
  heading(title: string): string[]
  item(text: string): string
  detail(text: string): string
  quote(text: string): string
}

const LONGEST_VALUE = 400

const STYLES = {
  text: {
    heading: (title) => ['', title],
    item: (text) => `  ${text}`,
    detail: (text) => `      ${text}`,
    quote: visible,
  },
  markdown: {
    heading: (title) => ['', `### ${title}`, ''],
    item: (text) => `- ${text}`,
    detail: (text) => `  - ${text}`,
    quote: codeSpan,
  },
} satisfies Record<string, Style>

export type TextFormat = keyof typeof STYLES

/** Escapes would not stop a forge from linking a URL or notifying a name. In a code span nothing is markup. */
function codeSpan(text: string): string {
  const content = visible(text)
  const longestRun = (content.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0)
  const fence = '`'.repeat(longestRun + 1)
  const padding = /^$|^[ `]|[ `]$/.test(content) ? ' ' : ''
  return `${fence}${padding}${content}${padding}${fence}`
}

export function renderDiff(diff: ManifestDiff, format: TextFormat): string[] {
  const style = STYLES[format]
  const { loosened, tightened, neutral, descriptions } = diff
  const section = <Item>(title: string, items: Item[], render: (item: Item, style: Style) => string[]): string[] =>
    items.length === 0
      ? []
      : [...style.heading(`${title} (${items.length})`), ...items.flatMap((item) => render(item, style))]
  const sections = [
    ...section('Loosened', loosened, renderChange),
    ...section('Descriptions', descriptions, renderTextChange),
    ...section('Tightened', tightened, renderChange),
    ...section('Neutral', neutral, renderChange),
  ]
  if (sections.length === 0) return ['No changes.']
  return [
    `${loosened.length} loosened, ${tightened.length} tightened, ${neutral.length} neutral, ${descriptions.length} in descriptions.`,
    ...sections,
  ]
}

function subject({ tool, at }: Change | TextChange, { quote }: Style): string {
  return [tool, at].flatMap((part) => (part === undefined ? [] : quote(part))).join(' ')
}

function renderChange(change: Change, style: Style): string[] {
  const details = (['before', 'after'] as const).flatMap((side) => {
    const value = change[side]
    if (value === undefined) return []
    const text = typeof value === 'string' ? value : JSON.stringify(value)
    const cut = text.length > LONGEST_VALUE ? ' (cut short: the JSON format has it all)' : ''
    return style.detail(`${side}: ${style.quote(text.slice(0, LONGEST_VALUE))}${cut}`)
  })
  return [style.item(`${subject(change, style) || 'API'}: ${change.message}`), ...details]
}

/** Text is never cut short, but lines that did not change at its start and end are left out. */
function renderTextChange(change: TextChange, style: Style): string[] {
  const [before = [], after = []] = [change.before, change.after].map((text) => text?.split(/\r?\n/))
  let [start, end] = [0, 0]
  const shortest = change.hiddenCharacters ? 0 : Math.min(before.length, after.length)
  while (start < shortest && before[start] === after[start]) start++
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++
  const lines = (label: string, all: string[]): string[] =>
    all.slice(start, all.length - end).flatMap((line) => (line ? style.detail(`${label}: ${style.quote(line)}`) : []))
  const warning = change.hiddenCharacters ? ': It has invisible or direction-changing characters.' : ''
  return [style.item(`${subject(change, style)}${warning}`), ...lines('before', before), ...lines('after', after)]
}
