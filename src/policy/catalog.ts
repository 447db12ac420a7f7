import type { Manifest, Tool } from '../manifest/types.js'
import { Validator } from '../validate/validator.js'
import { Layout } from '../wire/layout.js'
import { type IsMaskedName, maskedNames } from './secrets/write-back.js'

/** The tools of one manifest. Whatever a tool needs is worked out on its first use, and kept. */
export class Catalog {
  readonly manifest: Manifest
  readonly validator: Validator
  readonly #layouts = new Map<Tool, Layout>()
  #byName?: Map<string, Tool>
  #maskedNames?: IsMaskedName

  constructor(manifest: Manifest) {
    this.manifest = manifest
    this.validator = new Validator(manifest.$defs)
  }

  find(name: string): Tool | undefined {
    if (!this.#byName) {
      this.#byName = new Map()
      for (const tool of this.manifest.tools) this.#byName.set(tool.name, tool)
    }
    return this.#byName.get(name)
  }

  readonly isMaskedName: IsMaskedName = (name) => {
    this.#maskedNames ??= maskedNames(this.manifest)
    return this.#maskedNames(name)
  }

  layout(tool: Tool): Layout {
    const known = this.#layouts.get(tool)
    if (known) return known
    const layout = new Layout(tool, this.manifest.api, this.validator)
    this.#layouts.set(tool, layout)
    return layout
  }
}

/** Freezes a tool before it is handed out, so that no change to it can change a decision. */
export function frozen<T>(value: T): T {
  if (typeof value === 'object' && value !== null && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(frozen)
  return value
}
