import { compile, compileFile } from '../../src/index.js'
import { loadPolicy } from '../../src/policy/index.js'
import { sealed } from './seal.js'

/** A caller with every grant, and one with none. */
export const admin = { id: 'admin', grants: ['*'] }
export const reader = { id: 'reader' }

/** Seals a manifest value and loads its policy. */
export async function policyOf(manifest, loadOptions = {}, signOptions = {}) {
  const { bytes, ...trust } = await sealed(manifest, signOptions)
  return loadPolicy(bytes, { ...trust, ...loadOptions })
}

/** Compiles, seals and loads a description, given as an object or a path. */
export async function policyFor(description, compileOptions = {}, loadOptions = {}) {
  const { manifest } = await (typeof description === 'string' ? compileFile : compile)(description, compileOptions)
  return policyOf(manifest, loadOptions)
}
