import { statSync } from 'node:fs'

const LARGE_DESCRIPTION = 1_000_000

/**
 * Tunes Node 20 for one short pass over a large description. Left alone, it optimises hundreds of functions that are
 * done before their code is ready, which takes a quarter of a build's time on a busy two-core CI runner.
 */
export async function tuneEngineFor(spec: string): Promise<void> {
  if (isLargeFile(spec)) await setFlags('--interrupt-budget=1000000 --semi-space-growth-factor=32')
}

/** A decision is many small calls, made again for every request, so it pays to let the optimiser join more of them. */
export function tuneEngineForDeciding(): Promise<void> {
  return setFlags('--max-inlined-bytecode-size-cumulative=3000')
}

async function setFlags(flags: string): Promise<void> {
  // Other versions of V8 name these flags differently, and complain of unknown ones.
  if (!process.versions.v8.startsWith('11.')) return
  const { setFlagsFromString } = await import('node:v8')
  setFlagsFromString(flags)
}

function isLargeFile(path: string): boolean {
  try {
    return statSync(path).size > LARGE_DESCRIPTION
  } catch {
    return false
  }
}
