import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { onTestFinished, vi } from 'vitest'
import { COMMANDS } from '../../src/cli/commands/index.js'
import { run } from '../../src/cli/program.js'

/** The bundled command, for tests that need a real process. */
export const bin = fileURLToPath(new URL('../../dist/cli/main.cjs', import.meta.url))

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'toolseal-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Runs a command in this process, with `folder` as its working folder. */
export async function toolseal(folder, ...args) {
  const result = { status: 0, stdout: '', stderr: '' }
  const spies = ['stdout', 'stderr'].map((stream) =>
    vi.spyOn(process[stream], 'write').mockImplementation((text) => {
      result[stream] += text
      return true
    }),
  )
  const previous = process.cwd()
  process.chdir(folder)
  try {
    await run(args, COMMANDS)
    return { ...result, status: Number(process.exitCode ?? 0) }
  } finally {
    process.exitCode = undefined
    process.chdir(previous)
    for (const spy of spies) spy.mockRestore()
  }
}
