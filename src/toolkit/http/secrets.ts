const SECRET_NAME = /auth|token|secret|(?<!idempotency-)key|pass|cookie|session|signature|credential/i
const STANDARD_NAME = /^(accept.*|content-.*|user-agent|prefer|origin|referer|host|cache-control|x-requested-with)$/i
/**
 * These say which data is meant, or label a request. Their values turn up in responses, and must stay there. Only the
 * end of a name says what its value is: `X-Account-JWT` is no account.
 */
const LABEL_NAME =
  /(version|tenant|account|org|organi[sz]ation|project|workspace|region|locale|language|timezone|env|environment|host|domain|trace(parent|state)?|request[-_]id|correlation|idempotency-key)([-_]?(id|name|slug))?$/i
/** Under a name that says nothing, a shorter value is more likely a word of the data than a secret. */
const SHORTEST_UNNAMED_SECRET = 8

/** A header that the host supplies is taken for a credential unless its name says otherwise. */
export function mayBeCredential(name: string): boolean {
  return SECRET_NAME.test(name) || !(STANDARD_NAME.test(name) || LABEL_NAME.test(name))
}

/** The strings in these headers that must not come back in a response. */
export function secretsIn(headers: Record<string, string>): string[] {
  return Object.entries(headers)
    .filter(
      ([name, { length }]) => SECRET_NAME.test(name) || (mayBeCredential(name) && length >= SHORTEST_UNNAMED_SECRET),
    )
    .flatMap(([name, value]) => secretsInHeader(name.toLowerCase(), value))
}

/** An API echoes a token without its scheme, and a password without its base64. */
function secretsInHeader(name: string, value: string): string[] {
  if (name === 'cookie') return value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1).trim())
  const [, scheme = '', rest = value] = /^([A-Za-z][\w-]{0,19}) +(.+)$/.exec(value) ?? []
  if (scheme.toLowerCase() !== 'basic') {
    const parameters = Array.from(rest.matchAll(/="?([^",\s=]{8,})/g), ([, parameter]) => parameter as string)
    return [rest, ...parameters]
  }
  const pair = Buffer.from(rest, 'base64').toString()
  const username = pair.slice(0, pair.indexOf(':'))
  const password = pair.slice(username.length + 1)
  // Where the user name is the key, the password is empty or a filler.
  const usernameIsKey = password.length < 2 || (username.length >= 20 && !username.includes('@'))
  return usernameIsKey ? [rest, pair, password, username] : [rest, pair, password]
}
