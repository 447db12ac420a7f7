// Node servers on loopback, each a process of its own that tells what it has used.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'

const TELL_USAGE = new URL('tell-usage.mjs', import.meta.url).href
const servers = []
const killAll = () => servers.map(({ child }) => child.kill())
// A benchmark that crashes must leave none running.
process.on('exit', killAll)

/** Has `stopServers` stop this process too. */
export function adopt(child) {
  const server = { child, exited: once(child, 'exit'), log: '' }
  servers.push(server)
  return server
}

export async function startServer(args, options) {
  const stdio = ['ignore', 'pipe', 'pipe', 'ipc']
  const child = spawn(process.execPath, ['--expose-gc', '--import', TELL_USAGE, ...args], { ...options, stdio })
  const server = adopt(child)
  child.stderr.on('data', (chunk) => {
    server.log += chunk
  })
  const [line] = await Promise.race([once(child.stdout, 'data'), server.exited])
  server.port = Number(/127\.0\.0\.1:(\d+)/.exec(line)?.[1])
  if (!server.port) throw new Error(`A server did not start: ${server.log}`)
  return server
}

export async function stopServers() {
  killAll()
  await Promise.all(servers.map(({ exited }) => exited))
}

async function usageOf({ child }, asked = 'usage') {
  child.send(asked)
  const [usage] = await once(child, 'message')
  return usage
}

/** In microseconds. */
export async function cpuOf(server) {
  const { userCPUTime, systemCPUTime } = await usageOf(server)
  return userCPUTime + systemCPUTime
}

/** Servers that share a load, as behind a load balancer: each connection goes to one of their `ports`. */
export const together = (...replicas) => ({
  ports: replicas.map(({ port }) => port),
  cpu: async () => (await Promise.all(replicas.map(cpuOf))).reduce((sum, used) => sum + used),
})

/** In MB: the process's peak, which can only rise, and the heap that a collection leaves. */
export async function memoryOf(server) {
  const [{ maxRSS }, { heapUsed }] = [await usageOf(server), await usageOf(server, 'memory')]
  return { peak: Math.round(maxRSS / 1024), kept: Number((heapUsed / 2 ** 20).toFixed(1)) }
}

/** In microseconds. Linux counts it in hundredths of a second. */
export function cpuOfProgram({ pid }) {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(' ').slice(13)
  return (Number(user) + Number(system)) * 10_000
}
