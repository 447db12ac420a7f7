export { diffManifests } from './diff.js'
export type { Change, ManifestDiff, TextChange } from './types.js'
