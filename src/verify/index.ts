export { ToolsealError } from '../base/errors.js'
export { VerificationError } from './errors.js'
export type { Pem, Seal, SealClaims, Statement, VerifiedSeal, VerifyOptions } from './types.js'
export { verifyManifest } from './verify.js'
