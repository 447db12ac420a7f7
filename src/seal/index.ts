export { generateKeyPair } from './keys.js'
export { signManifest } from './seal.js'
export type { KeyPair, Signer, SignOptions } from './types.js'
