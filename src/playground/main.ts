import { messageOf } from '../base/errors.js'
import { setUpCompilePage } from './compile-page.js'
import { byId, fill } from './dom.js'
import { receiveDescription } from './source.js'
import { setUpTabs } from './tabs.js'
import { onDrop } from './transfer.js'
import { receiveSealed, setUpVerifyPage } from './verify-page.js'

function warn(problem: unknown): void {
  fill(byId('alert'), messageOf(problem))
}

window.addEventListener('error', ({ error }) => warn(error))
window.addEventListener('unhandledrejection', ({ reason }) => warn(reason))
document.addEventListener('submit', (event) => event.preventDefault())
if (!isSecureContext) warn('Open this page over HTTPS, on localhost or as a file: elsewhere a browser has no SHA-256.')

for (const list of document.querySelectorAll<HTMLElement>('[role=tablist]')) setUpTabs(list)
setUpCompilePage()
setUpVerifyPage()
onDrop((data) => (byId('compile').hidden ? receiveSealed(data) : receiveDescription(data)))
