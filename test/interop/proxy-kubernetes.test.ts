import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { startKubernetes } from './kubernetes-support.js'
import { deployment } from './proxy-support.js'

const SOON = { timeout: 60_000 }
const example = readFileSync(new URL('../../examples/kubernetes/toolseal.yaml', import.meta.url), 'utf8')

const workload = (name, image) => `
apiVersion: apps/v1
kind: Deployment
metadata: { name: ${name}, labels: { app: ${name} } }
spec:
  replicas: 1
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      containers:
        - name: main
          image: ${image}
          ports: [{ containerPort: 8080 }]
          resources: { limits: { cpu: 1, memory: 128Mi }, requests: { cpu: 0.5 } }
---
apiVersion: v1
kind: Service
metadata: { name: ${name} }
spec:
  selector: { app: ${name} }
  ports: [{ port: 80, targetPort: 8080 }]
`

/** Each command, and what it prints. `NAME` is new in each run, and `FILE` describes that workload. */
const COMMANDS = [
  ['version', /Server Version/],
  ['api-resources', /deployments +deploy/],
  ['explain deployment.spec.replicas', /Number of desired pods/],
  ['apply -f FILE --dry-run=client', /NAME created \(dry run\)/],
  ['apply -f FILE --dry-run=server', /NAME created \(server dry run\)/],
  ['get deployment NAME --ignore-not-found', /^$/],
  ['apply -f FILE', /deployment.apps\/NAME created\nservice\/NAME created/],
  ['apply -f FILE.next', /deployment.apps\/NAME configured/],
  ['get deployments', /NAME +0\/1/],
  ['get deployments,services -l app=NAME -o wide', /shop:2/],
  ['get services --chunk-size=1 -o name', /service\/NAME/],
  ['get pods', /No resources found in shop namespace/],
  ['get deployment NAME -o yaml', /cpu: 500m/],
  ['describe deployment NAME', /Image: +shop:2[\s\S]*Events: +<none>/],
  ['apply -f FILE --server-side --force-conflicts --dry-run=server', /serverside-applied \(server dry run\)/],
  ['apply -f FILE --server-side --force-conflicts', /deployment.apps\/NAME serverside-applied/],
  ['get deployment NAME -o jsonpath={..image}', /^shop:1$/],
  [
    'patch deployment NAME -p {"spec":{"template":{"spec":{"containers":[{"name":"main","image":"shop:3"}]}}}}',
    /patched/,
  ],
  ['patch deployment NAME --type merge -p {"metadata":{"labels":{"app":null,"tier":"web"}}}', /patched/],
  ['patch deployment NAME --type json -p [{"op":"add","path":"/spec/minReadySeconds","value":7}]', /patched/],
  ['scale deployment NAME --replicas=2', /scaled/],
  ['scale deployment NAME --current-replicas=2 --replicas=3', /scaled/],
  ['scale deployment NAME --replicas=9 --dry-run=server', /scaled \(server dry run\)/],
  [
    'get deployment NAME -o jsonpath={..image},{.metadata.labels},{..minReadySeconds},{.spec.replicas}',
    /^shop:3,{"tier":"web"},7,3$/,
  ],
  ['label deployment NAME team=shop', /labeled/],
  ['rollout restart deployment NAME', /restarted/],
  ['create configmap NAME --from-literal=colour=blue', /configmap\/NAME created/],
  ['describe configmap NAME', /colour:\n-+\nblue/],
]

let cluster: Awaited<ReturnType<typeof startKubernetes>>
const admin = (line) => cluster.kubectlFor().run(...line.split(' '))

beforeAll(async () => {
  cluster = await startKubernetes()
  for (const line of [
    'create namespace shop',
    'create namespace payroll',
    'create configmap salaries -n payroll --from-literal=chief=1000000',
    'create secret generic database -n shop --from-literal=password=hunter2',
    `create configmap pasted -n shop --from-literal=note=${cluster.token}`,
  ])
    expect(await admin(line)).toMatchObject({ status: 0 })
})
afterAll(() => cluster?.stop())

async function work(kubectl, site, name) {
  site.write('app.yaml', workload(name, 'shop:1'))
  site.write('app.yaml.next', workload(name, 'shop:2'))
  for (const [line, printed] of COMMANDS) {
    const args = line.split(' ').map((arg) => arg.replace('NAME', name).replace('FILE', join(site.folder, 'app.yaml')))
    const output = expect.stringMatching(printed.source.replaceAll('NAME', name))
    expect.soft(await kubectl.run(...args, '-n', 'shop'), line).toEqual({ status: 0, output })
  }

  const watch = kubectl.start('get', 'configmaps', '--watch', '-n', 'shop')
  onTestFinished(() => watch.stop())
  await expect.poll(watch.output, SOON).toContain('pasted')
  await admin(`create configmap ${name}-later -n shop`)
  await expect.poll(watch.output, SOON).toContain(`${name}-later`)
  expect(watch.child.exitCode).toBeNull()
  await watch.stop()
}

const kubernetesDeployment = () => deployment({ 'kubernetes.json': cluster.description, 'toolseal.yaml': example })

test('the commands work directly', async () => {
  await work(cluster.kubectlFor(), await kubernetesDeployment(), 'direct')
})

test('after one observed run and one learn, kubectl works in one namespace, and is told why not elsewhere', async () => {
  const site = await kubernetesDeployment()
  const observing = await site.serve(cluster, ['--observe'], 'observed.jsonl')
  await work(cluster.kubectlFor(observing.url, site.token), site, 'observed')
  await observing.stop()
  observing.expectTokensApart()
  await site.learn('observed.jsonl')

  const proxy = await site.serve(cluster)
  const kubectl = cluster.kubectlFor(proxy.url, site.token)
  await work(kubectl, site, 'web')

  for (const [line, reason] of [
    ['get configmaps -n payroll', /\[rule-violated\] .*namespace.*shop/],
    ['create configmap mine -n payroll', /\[rule-violated\] .*namespace.*shop/],
    ['get configmaps --all-namespaces', /\[withheld\] \w+/],
    ['get namespace payroll', /\[rule-violated\] .*name.*shop/],
    ['get secrets -n shop', /\[withheld\] \w+/],
    ['get secret database -n shop -o yaml', /\[withheld\] \w+/],
    ['delete deployment web -n shop', /\[approval-required\] .*approv/],
    ['get pods -n shop --as someone', /\[impersonation\] .*someone else/],
  ])
    expect
      .soft(await kubectl.run(...line.split(' ')), line)
      .toEqual({ status: 1, output: expect.stringMatching(reason) })
  expect((await admin('get deployment web -n shop')).status).toBe(0)
  expect((await admin('get configmap mine -n payroll')).output).toContain('NotFound')

  expect((await kubectl.run('get', 'configmap', 'pasted', '-n', 'shop', '-o', 'yaml')).output).toContain('[redacted]')
  proxy.expectTokensApart()
})
