import { readFileSync } from 'node:fs'
import { Agent } from 'undici'
import { expect, onTestFinished, test } from 'vitest'
import { OVERLAY, project } from '../learn/support.js'
import { startKubernetes } from './kubernetes-support.js'

const metadata = (name) => ({ name, namespace: 'default' })
const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
const definition = (kind, plural, scope) => ({
  ...{ apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition' },
  metadata: { name: `${plural}.example.test` },
  spec: {
    group: 'example.test',
    scope,
    names: { kind, plural },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  },
})

test('kubectl works with custom resources after one observed run', { timeout: 600_000 }, async () => {
  const cluster = await startKubernetes()
  onTestFinished(cluster.stop)
  const rules = [{ match: { methods: ['DELETE'] }, set: { 'approval-required': false }, override: true }]
  const site = await project(cluster.description, { rules })
  const items = [definition('Widget', 'widgets', 'Namespaced'), definition('Zone', 'zones', 'Cluster')]
  site.write('kinds.json', { apiVersion: 'v1', kind: 'List', items })
  await cluster.kubectlFor().run('apply', '-f', site.path('kinds.json'))
  await cluster.kubectlFor().run('wait', '--for=condition=Established', '-f', site.path('kinds.json'))
  const dispatcher = new Agent({ connect: { ca: readFileSync(cluster.tls.cert) } })
  onTestFinished(() => dispatcher.destroy())

  /** Each run names its objects differently. It gives the commands that failed. */
  async function work(name, options) {
    const auth = { type: 'bearer', token: cluster.token }
    const proxy = await site.serve({ baseUrl: cluster.url, tls: cluster.tls, auth, dispatcher, ...options })
    const kubectl = cluster.kubectlFor(proxy.url, proxy.token)
    const file = site.path('objects.json')
    const objects = [
      { apiVersion: 'example.test/v1', kind: 'Widget', metadata: metadata(name), spec: { size: 1 } },
      { apiVersion: 'example.test/v1', kind: 'Zone', metadata: { name } },
      { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadata(name), data: { a: 'b' } },
    ]
    site.write('objects.json', { apiVersion: 'v1', kind: 'List', items: objects })
    const commands = [
      'version',
      'api-resources',
      `apply -f ${file}`,
      `apply --server-side --force-conflicts -f ${file}`,
      'get widgets,zones,configmaps',
      `describe widget ${name}`,
      'explain widget',
      `patch widget ${name} --type=merge -p {"spec":{"size":2}}`,
      `patch widget ${name} --type=json -p [{"op":"replace","path":"/spec/size","value":3}]`,
      `patch configmap ${name} --type=json -p [{"op":"remove","path":"/data/a"}]`,
      `create deployment ${name} --image=web`,
      `set resources deployment ${name} --limits=cpu=1`,
      `scale deployment ${name} --replicas=2`,
      `create configmap ${name}-b --from-literal=a=b --dry-run=server`,
      'auth can-i get pods',
      `delete --wait=false -f ${file}`,
    ]
    const failures = []
    for (const command of commands) {
      const { status, output } = await kubectl.run(...command.split(' '))
      if (status !== 0) failures.push(`${command}: ${output}`)
    }
    await proxy.close()
    return failures
  }

  await site.build()
  expect(await work('first', { observe: true })).toEqual([])
  expect((await site.learn()).declined).toEqual([])
  await site.build('--overlay', OVERLAY)
  expect(await work('second', {})).toEqual([])
  expect(site.refusals('enforced.jsonl')).toEqual([])
})
