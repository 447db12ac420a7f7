import { resolve } from 'node:path'
import { approvalDesk } from './approvals/desk.js'
import type { AuditLog } from './audit/log.js'
import { countRefusals } from './audit/summary.js'
import { audienceOf, authenticator } from './callers.js'
import { type Prepare, watchDeployment } from './deployment.js'
import { notifier } from './events.js'
import { createFloor } from './floor.js'
import { readKeys } from './keys.js'
import { recorder, settler } from './settle.js'
import type { RedisConnection } from './store/connection.js'
import { folderStore } from './store/folder.js'
import { memoryStore } from './store/memory.js'
import type { Core, CoreOptions } from './types.js'

const DEFAULT_STATE = '.toolseal'

/** What one way in needs of the core, apart from its user's options. */
export interface Host {
  prepare?: Prepare
  /** Without the option `state`, remember in memory: the working folder is not the user's choice. */
  hasNoFolder?: boolean
}

type Cleanup = () => unknown

/** Verifies the manifest and starts what the options ask for. Each optional part loads its library only then. */
export async function createCore(options: CoreOptions, host: Host = {}): Promise<Core> {
  const cleanups: Cleanup[] = []
  const close = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup()
  }
  try {
    return await assemble(options, host, cleanups, close)
  } catch (error) {
    await close()
    throw error
  }
}

async function assemble(options: CoreOptions, host: Host, cleanups: Cleanup[], close: Core['close']): Promise<Core> {
  const metrics = options.metrics ? (await import('./metrics.js')).createMetrics() : undefined
  const notify = notifier(options.onEvent ?? undefined, metrics)
  const keys = await readKeys(options)

  let redis: RedisConnection | undefined
  if (options.redis !== undefined) {
    redis = await (await import('./store/connection.js')).connectRedis(options.redis, notify)
    cleanups.push(redis.close)
  }
  const folder = options.state ?? (host.hasNoFolder ? undefined : DEFAULT_STATE)
  const own = folder === undefined ? memoryStore() : folderStore(resolve(folder))
  const shared = redis && (await import('./store/redis.js')).redisStore(redis)
  const floor = createFloor(own.seals, shared?.seals, keys.manifestKeyIds, notify)

  const admit: Prepare = async (deployment) => {
    await host.prepare?.(deployment)
    await floor.admit(deployment)
  }
  const deployments = await watchDeployment({ ...options, trust: keys.manifests }, admit, notify)
  cleanups.push(deployments.close)
  const api = deployments.current.policy.manifest.api.id
  const audience = audienceOf(options, api)
  const authenticate = authenticator({ ...options, audience }, keys, notify)
  const throttle = options.rateLimit && (await import('./rate-limit.js')).rateLimiter(options.rateLimit, api, redis)
  const { ledger } = shared ?? own
  const desk = approvalDesk(keys.approvals, ledger)

  redis?.addProbe(floor.share)
  if (keys.approvals.length > 0) redis?.addProbe(async () => ledger.spend('probe', await ledger.scope()))
  await redis?.check()

  let log: AuditLog | undefined
  if (keys.audit && options.audit) {
    log = await (await import('./audit/log.js')).openAuditLog(resolve(options.audit.file), keys.audit, notify)
    cleanups.push(log.close)
  }
  const refusals = log && countRefusals(log)
  cleanups.push(() => refusals?.close())
  const record = recorder({ log, refusals, metrics, floor })

  return {
    get current() {
      return deployments.current
    },
    get outdated() {
      return floor.denial
    },
    ...{ audience, notify, authenticate, record, close, ...desk },
    throttle,
    settle: settler({ ...desk, record, notify }),
    reload: deployments.reload,
    onReload: deployments.onReload,
    metrics: async () => (await metrics?.render(deployments.current.policy)) ?? '',
    async faults() {
      const redisWorks = redis?.check()
      // Without a rate limit only approvals need Redis, and the gateway is still of use.
      const lacksRedis = throttle && (await redisWorks) === false
      const { expiresAt } = deployments.current.policy.seal
      const found = {
        'seal-expired': expiresAt !== undefined && Date.parse(expiresAt) <= Date.now(),
        'manifest-outdated': floor.denial,
        'redis-unavailable': lacksRedis,
      }
      const codes = Object.keys(found) as (keyof typeof found)[]
      return [...codes.filter((code) => found[code]), ...(log?.faults() ?? [])]
    },
  }
}
