// Types the manual's commands as a reader does. Only the ports differ: each server takes a free one.
import { join } from 'node:path'
import { expect } from 'vitest'
import { start, succeeded } from './runner.js'

const API = /^node \S+orders-api\.mjs &$/
const SERVER = /^(\w+=\S+ )*toolseal (serve \w+|dev|playground$)/
const ADDRESS = /(?<= (on|is at|Proxy *) )http:\/\/127\.0\.0\.1:(\d+)[\w/]*/

/** A block as scripts, with each server's command on its own. */
function scriptsOf(code) {
  const lines = code.replaceAll('npx toolseal', 'toolseal').replaceAll('\\\n', '').trimEnd().split('\n')
  const apart = lines.map((line) => (API.test(line) || SERVER.test(line) ? `\0${line.replace(/ +#.*/, '')}\0` : line))
  return apart
    .join('\n')
    .split('\0')
    .filter((script) => script.trim())
}

/** The command on free ports, and the port that the manual expects of it. */
function onFreePorts(command) {
  if (API.test(command)) return { command: command.replace(/&$/, '0'), port: '9170' }
  if (command.includes('toolseal dev')) return { command: `${command} --port 0`, port: '9182' }
  if (!command.includes('toolseal serve')) return { command }
  const port = /--listen \S*?(\d+)(?!\S)/.exec(command)?.[1] ?? (command.includes('serve proxy') ? '9182' : undefined)
  const hasPage = /serve proxy|--approvals-listen/.test(command)
  const rest = command.replace(/ --(approvals-)?listen \S+/g, '')
  return { command: `${rest} --listen 127.0.0.1:0${hasPage ? ' --approvals-listen 0' : ''}`, port }
}

export function openTerminal({ folder, env }) {
  const ports = new Map()
  const running = {}
  let shell = 0

  /** Variables and the working folder last from one script to the next. */
  function bash(script) {
    const saved = join(folder, `.shell-${shell}`)
    const resume = `if [ -f "${saved}" ]; then . "${saved}"; cd "$PWD"; fi; set -a`
    const here = script
      .replace(/^(.*) # exits (\d)$/gm, 'status=0; $1 || status=$?; test $status = $2')
      .replace(/(?<=127\.0\.0\.1:)\d+/g, (port) => ports.get(port) ?? port)
    for (const [, port] of here.matchAll(/\bcurl .*?:\/\/127\.0\.0\.1:(\d+)/g)) {
      expect([...ports.values()], 'curl may call only a server that the manual started').toContain(port)
    }
    const whole = `${resume}\n${here}\nexport -p > "${saved}"`
    return start('bash', ['-euo', 'pipefail', '-c', whole], { folder, env })
  }

  async function stop(kind) {
    if (!running[kind]) return
    const { server, port } = running[kind]
    delete running[kind]
    ports.delete(port)
    server.stop()
    await server.ended
  }

  /** A server must answer. It runs until the next of its kind starts. */
  async function serve(script) {
    const kind = API.test(script) ? 'api' : 'toolseal'
    await stop(kind)
    const { command, port } = onFreePorts(script)
    const server = bash(command)
    running[kind] = { server, port }
    const found = () => ADDRESS.exec(server.output.stdout)
    await expect.poll(() => found() || !server.isRunning(), { timeout: 30_000, interval: 10 }).toBeTruthy()
    expect(found(), server.output.stderr).not.toBeNull()
    const [address, , freePort] = found()
    expect([200, 401, 403]).toContain((await fetch(address)).status)
    ports.set(port, freePort)
    return server.output.stdout
  }

  return {
    /** A command must exit 0, unless its line ends in `# exits N`. */
    async run(code) {
      let stdout = ''
      for (const script of scriptsOf(code)) {
        stdout += await (API.test(script) || SERVER.test(script) ? serve(script) : succeeded(bash(script)))
      }
      return stdout
    },
    /** A new shell, in which only the example API still runs. */
    async reopen() {
      shell += 1
      await stop('toolseal')
    },
    close: () => Promise.all([stop('toolseal'), stop('api')]),
  }
}
