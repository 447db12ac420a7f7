import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { tmpdir } from 'node:os'
import { bin } from '../support/cli.js'

/** Runs the bundled `toolseal playground`, away from the project's folder. */
export async function startPlayground() {
  const child = spawn(process.execPath, [bin, 'playground', '--json'], {
    cwd: tmpdir(),
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const [output] = await once(child.stdout, 'data')
  return { url: JSON.parse(output).url, stop: () => void child.kill() }
}
