import type { Diagnostic } from '../base/errors.js'
import type { VerifiedSeal } from '../verify/index.js'
import { byId, el, facts, fill } from './dom.js'
import { Runner } from './runner.js'
import { onChoose, sizeOf } from './transfer.js'

const ROLES = ['manifest', 'seal', 'key'] as const
type Role = (typeof ROLES)[number]

const chosen: Partial<Record<Role, File>> = {}
const runner = new Runner()

export function setUpVerifyPage(): void {
  for (const role of ROLES) onChoose(byId(`${role}-file`), (file) => take([[role, file]]))
}

export function receiveSealed({ files }: DataTransfer): void {
  take([...files].map((file) => [roleOf(file.name), file]))
}

function roleOf(name: string): Role {
  if (/\.sig$/i.test(name)) return 'seal'
  return /\.(pub|pem|key)$/i.test(name) ? 'key' : 'manifest'
}

async function take(files: [Role, File][]): Promise<void> {
  for (const [role, file] of files) {
    chosen[role] = file
    fill(byId(`${role}-name`), `${file.name} · ${sizeOf(file)}`).classList.add('chosen')
  }
  const { manifest, seal, key } = chosen
  const verdict = byId('verdict')
  if (!manifest || !seal || !key) {
    fill(verdict, el('p.muted', `Still needed: the ${ROLES.filter((role) => !chosen[role]).join(' and the ')}.`))
    return
  }
  fill(verdict, el('p.muted', 'Verifying…'))
  const result = await runner.start().verify(manifest, seal, key)
  fill(verdict, result.ok ? verified(result.value, manifest, key) : refused(result.diagnostics))
}

function verified(seal: VerifiedSeal, manifest: File, key: File): HTMLElement {
  return el(
    'div.verdict.good',
    el('h2', 'Verified'),
    el('p', `${manifest.name} is exactly what the holder of ${key.name} sealed.`),
    facts([
      ['API', seal.api],
      ['Issued', seal.issuedAt],
      ['Expires', seal.expiresAt ?? 'never'],
      ['Serial', String(seal.serial)],
      ['Key id', el('code', seal.keyIds.join(', '))],
      ['SHA-256', el('code', seal.digest)],
    ]),
  )
}

function refused(diagnostics: Diagnostic[]): HTMLElement {
  const causes = diagnostics.map(({ code, message }) => el('p', el('code', code), ' ', message))
  return el('div.verdict.bad', el('h2', 'Not verified'), ...causes)
}
