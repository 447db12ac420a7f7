import { denial } from '../../pipeline/pipeline.js'
import type { HostDecision } from '../../pipeline/types.js'

/** What `Connection` may list. Any other word names a header for the next proxy to drop (RFC 9110, 7.6.1). */
const CONNECTION_OPTIONS = ['', 'close', 'keep-alive', 'te', 'upgrade', 'http2-settings']

/** Denies what would change the exchange once it is decided: an upgrade, a tunnel, or a header that is dropped later. */
export function connectionDenial(method: string, headers: Iterable<[string, string]>): HostDecision | undefined {
  if (method.length === 7 && method.toUpperCase() === 'CONNECT') return denyUpgrade('the method CONNECT')
  for (const [name, value] of headers) {
    if (name === 'upgrade') return denyUpgrade('the header upgrade')
    if (name !== 'connection') continue
    const named = optionsOf(value).find((option) => !CONNECTION_OPTIONS.includes(option))
    if (named === undefined) continue
    const reason = `Connection names the header ${named.slice(0, 64)}, which a proxy would drop after the decision. Leave it out.`
    return denial('header-forbidden', reason)
  }
  return undefined
}

/** A proxy leaves `Upgrade` out of its subrequest even when it passes it to the API, so there its companions count. */
export function hiddenUpgradeDenial(headers: Iterable<[string, string]>): HostDecision | undefined {
  for (const [name, value] of headers) {
    if (name === 'http2-settings' || name === 'sec-websocket-key') return denyUpgrade(`the header ${name}`)
    if (name === 'connection' && optionsOf(value).includes('upgrade')) return denyUpgrade('Connection: upgrade')
  }
  return undefined
}

function optionsOf(connection: string): string[] {
  return connection.split(',').map((option) => option.trim().toLowerCase())
}

function denyUpgrade(sign: string): HostDecision {
  return denial(
    'header-forbidden',
    `With ${sign} the request asks for another protocol, whose traffic would pass unseen. Send it as plain HTTP/1.1, or have a proxy remove the offer before the gateway and the API.`,
  )
}
