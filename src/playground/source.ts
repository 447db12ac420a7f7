import { byId, fill } from './dom.js'
import { onChoose, sizeOf } from './transfer.js'

declare const EXAMPLE: string

/** A larger description stays out of the text box, where laying it out would freeze the page. */
const LARGEST_EDITED = 200_000
const TYPING_PAUSE_MS = 400
const UNNAMED = 'openapi.yaml'

const editor = byId<HTMLTextAreaElement>('editor')
let current: File | undefined
let typing: number | undefined
let changed: (isTyped: boolean) => void

export function setUpSource(onChange: typeof changed): void {
  changed = onChange
  onChoose(byId('description-file'), load)
  for (const trigger of document.querySelectorAll('[data-example]')) {
    trigger.addEventListener('click', () => load(new File([EXAMPLE], 'orders.yaml')))
  }
  byId('clear').addEventListener('click', async () => {
    await load(undefined)
    editor.focus()
  })
  editor.addEventListener('input', () => {
    clearTimeout(typing)
    typing = window.setTimeout(takeTyped, TYPING_PAUSE_MS)
  })
  document.addEventListener('paste', (event) => {
    const data = event.clipboardData as DataTransfer
    if (event.target instanceof HTMLInputElement || byId('compile').hidden) return
    const isEdit = event.target === editor && data.files.length === 0
    if (isEdit && data.getData('text/plain').length <= LARGEST_EDITED) return
    event.preventDefault()
    receiveDescription(data)
  })
}

export function currentDescription(): File | undefined {
  return current
}

export function receiveDescription(data: DataTransfer): void {
  const text = data.getData('text/plain')
  const file = data.files[0] ?? (text && new File([text], UNNAMED))
  if (file) load(file)
}

/** The file's own bytes are compiled until it is edited, since a text box alters line ends and bad UTF-8. */
async function load(file: File | undefined): Promise<void> {
  const isLarge = file !== undefined && file.size > LARGEST_EDITED
  editor.hidden = isLarge
  byId('too-large').hidden = !isLarge
  take(file)
  changed(false)
  // The worker reports a file that cannot be read.
  const text = file && !isLarge ? await file.text().catch(() => '') : ''
  if (file !== current) return
  editor.value = text
  editor.setSelectionRange(0, 0)
  editor.scrollTo(0, 0)
}

function takeTyped(): void {
  take(editor.value ? new File([editor.value], current?.name ?? UNNAMED) : undefined)
  changed(true)
}

function take(file: File | undefined): void {
  clearTimeout(typing)
  current = file
  fill(byId('source-name'), file ? `${file.name} · ${sizeOf(file)}` : 'JSON or YAML')
  byId('clear').hidden = !file
}

export function isEditable(): boolean {
  return !editor.hidden
}

export function showLine(line: number): void {
  const lines = editor.value.split('\n')
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0)
  editor.focus()
  editor.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0))
  editor.scrollTo(0, (editor.scrollHeight * line) / lines.length - editor.clientHeight / 2)
}
