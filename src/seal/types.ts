import type { Pem } from '../verify/types.js'

export interface KeyPair {
  /** PKCS #8 PEM. */
  privateKey: string
  /** SPKI PEM. */
  publicKey: string
  /** The RFC 7638 thumbprint. */
  keyId: string
}

/** A key that stays somewhere else, such as in a KMS. */
export interface Signer {
  publicKey: Pem
  /** Returns the 64-byte Ed25519 signature of the message itself, not of a hash of it. */
  sign(message: Uint8Array): Promise<Uint8Array> | Uint8Array
}

export interface SignOptions {
  /** An Ed25519 private key. Give this or `signer`. @checkedOnUse */
  key?: Pem
  signer?: Signer
  /** How long the seal lasts: a whole number and `s`, `m`, `h`, `d` or `w`, such as `30d`. Default: for ever. */
  expires?: string
  /** When the seal ends, in place of `expires`. @checkedOnUse */
  expiresAt?: Date
  /** Default: the issue time, in seconds since 1970. @checkedOnUse */
  serial?: number
  /** A seal of this manifest to add a signature to. Its serial and expiry stay as they are. */
  append?: string | Uint8Array
  /** The issue time. Default: the clock. @checkedOnUse */
  now?: Date | number
}
