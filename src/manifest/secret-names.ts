const PLAIN =
  /(password|passwd|passphrase|(client|app|api|jwt|webhook|signing|shared)secret|(private|secret|secretaccess|api)key|(access|refresh|auth|api|bearer|session)token|authorizationheader)$/

/** Whether a field of this name holds a secret in any API. These are masked in every JSON response, declared or not. */
export function isPlainSecretName(name: string): boolean {
  return PLAIN.test(name.toLowerCase().replace(/[^a-z0-9]/g, ''))
}
