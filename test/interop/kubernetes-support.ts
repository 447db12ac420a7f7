import { randomBytes } from 'node:crypto'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Agent, fetch } from 'undici'
import { vi } from 'vitest'
import { freePort, selfSigned, start, whenListening } from './gateway-support.js'

const installed = (name) => fileURLToPath(new URL(`../../.interop/${name}/bin/${name}`, import.meta.url))
const asFlags = (settings) => Object.entries(settings).map(([name, value]) => `--${name}=${value}`)

async function startEtcd(folder) {
  const port = await freePort()
  const [url, peer] = [port, await freePort()].map((number) => `http://127.0.0.1:${number}`)
  const flags = asFlags({
    'data-dir': join(folder, 'etcd'),
    'listen-client-urls': url,
    'advertise-client-urls': url,
    'listen-peer-urls': peer,
    'initial-advertise-peer-urls': peer,
    'initial-cluster': `default=${peer}`,
    'unsafe-no-fsync': true,
  })
  return { ...(await whenListening(start(installed('etcd'), flags), port)), url }
}

/**
 * A real kube-apiserver on loopback, with no controllers and no nodes. `token` is an administrator's, and `description`
 * is its Swagger file. `tls` names the files of its certificate for 127.0.0.1, which a proxy may serve too.
 */
export async function startKubernetes() {
  const folder = mkdtempSync(join(tmpdir(), 'toolseal-kubernetes-'))
  const tls = selfSigned(folder)
  const token = randomBytes(24).toString('hex')
  writeFileSync(join(folder, 'tokens.csv'), `${token},admin,1,system:masters\n`)
  const etcd = await startEtcd(folder)
  const port = await freePort()
  const url = `https://127.0.0.1:${port}`
  const flags = asFlags({
    'etcd-servers': etcd.url,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'secure-port': port,
    'endpoint-reconciler-type': 'none',
    'tls-cert-file': tls.cert,
    'tls-private-key-file': tls.key,
    'token-auth-file': join(folder, 'tokens.csv'),
    'authorization-mode': 'RBAC',
    'service-account-issuer': url,
    'service-account-key-file': tls.key,
    'service-account-signing-key-file': tls.key,
    'service-cluster-ip-range': '10.96.0.0/24',
    // No controller gives a namespace its service account.
    'disable-admission-plugins': 'ServiceAccount',
  })
  const server = start(installed('kube-apiserver'), flags)
  const dispatcher = new Agent({ connect: { ca: readFileSync(tls.cert) } })

  async function stop() {
    await Promise.all([dispatcher.destroy(), server.stop('SIGKILL'), etcd.stop('SIGKILL')])
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  async function read(path) {
    const response = await fetch(url + path, { dispatcher, headers: { authorization: `Bearer ${token}` } })
    const text = await response.text()
    if (!response.ok) throw new Error(text)
    return text
  }

  /**
   * kubectl with an empty home of its own. `run` gives `{ status, output }` once it ends, and `start` gives the running
   * program. With no arguments it is the administrator's, and calls the API directly.
   */
  function kubectlFor(server = url, userToken = token) {
    const home = mkdtempSync(join(folder, 'home-'))
    const kubeconfig = {
      clusters: [{ name: 'test', cluster: { server, 'certificate-authority': tls.cert } }],
      users: [{ name: 'test', user: { token: userToken } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    }
    const env = { HOME: home, KUBECONFIG: join(home, 'kubeconfig') }
    writeFileSync(env.KUBECONFIG, JSON.stringify(kubeconfig))
    const begin = (...args) => start(installed('kubectl'), args, { cwd: home, env })
    async function run(...args) {
      const program = begin(...args)
      return { status: await program.exited, output: program.output() }
    }
    return { run, start: begin }
  }

  try {
    await vi.waitFor(() => read('/readyz'), { timeout: 120_000, interval: 200 })
    return { url, token, tls, description: JSON.parse(await read('/openapi/v2')), kubectlFor, stop }
  } catch (cause) {
    await stop()
    throw new Error(`kube-apiserver did not get ready:\n${server.output()}`, { cause })
  }
}
