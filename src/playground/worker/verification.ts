import { type VerifiedSeal, verifyManifest } from '../../verify/index.js'
import { bytesOf } from './files.js'
import { attempt, type Outcome } from './outcome.js'

export function verify(manifest: File, seal: File, key: File): Promise<Outcome<VerifiedSeal>> {
  return attempt(async () =>
    verifyManifest(await bytesOf(manifest), await bytesOf(seal), { trust: await bytesOf(key) }),
  )
}
