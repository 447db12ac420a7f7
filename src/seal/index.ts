export { generateKeyPair } from './keys.js'
export { signManifest } from './sign.js'
export type { KeyPair, Signer, SignOptions } from './types.js'
