import { resolve } from 'node:path'
import { messageOf } from '../base/errors.js'
import { denial } from '../pipeline/pipeline.js'
import { signedApprovals } from './approvals/signed.js'
import type { AuditLog } from './audit/log.js'
import { recordDecision } from './audit/record.js'
import { countRefusals } from './audit/summary.js'
import { audienceOf, authenticator } from './callers.js'
import { type Prepare, watchDeployment } from './deployment.js'
import { notifier } from './events.js'
import { createFloor } from './floor.js'
import { readKeys } from './keys.js'
import { createMetrics } from './metrics.js'
import type { RedisConnection } from './store/connection.js'
import { folderStore } from './store/folder.js'
import { memoryStore } from './store/memory.js'
import type { Core, CoreOptions } from './types.js'

const DEFAULT_STATE = '.toolseal'

/** What one way in needs of the core, apart from its user's options. */
export interface CoreSetup {
  prepare?: Prepare
  /** Without the option `state`, remember in memory: the working folder is not the user's choice. */
  hasNoFolder?: boolean
}

type Cleanup = () => unknown

/** Verifies the manifest and starts what the options ask for. Each optional part loads its library only then. */
export async function createCore(options: CoreOptions, setup: CoreSetup = {}): Promise<Core> {
  const cleanups: Cleanup[] = []
  const close = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup()
  }
  try {
    return await assemble(options, setup, cleanups, close)
  } catch (error) {
    await close()
    throw error
  }
}

async function assemble(
  options: CoreOptions,
  setup: CoreSetup,
  cleanups: Cleanup[],
  close: Core['close'],
): Promise<Core> {
  const metrics = options.metrics ? createMetrics() : undefined
  const notify = notifier(options.onEvent ?? undefined, metrics)
  const keys = await readKeys(options)

  let redis: RedisConnection | undefined
  if (options.redis !== undefined) {
    redis = await (await import('./store/connection.js')).connectRedis(options.redis, notify)
    cleanups.push(redis.close)
  }
  const folder = options.state ?? (setup.hasNoFolder ? undefined : DEFAULT_STATE)
  const own = folder === undefined ? memoryStore() : folderStore(resolve(folder))
  const shared = redis && (await import('./store/redis.js')).redisStore(redis)
  const floor = createFloor(own.seals, shared?.seals, keys.manifestKeyIds, notify)

  const prepare: Prepare = async (deployment) => {
    await setup.prepare?.(deployment)
    await floor.admit(deployment)
  }
  const deployments = await watchDeployment({ ...options, trust: keys.manifests }, prepare, notify)
  cleanups.push(deployments.close)
  const api = deployments.current.policy.manifest.api.id
  const audience = audienceOf(options, api)
  const authenticate = authenticator({ ...options, audience }, keys, notify)
  const limitRate = options.rateLimit && (await import('./rate-limit.js')).rateLimiter(options.rateLimit, api, redis)
  const { usedApprovals, offeredLinks } = shared ?? own

  redis?.addProbe(floor.share)
  if (keys.approvals.length > 0) redis?.addProbe(async () => usedApprovals.spend('probe', await usedApprovals.scope()))
  await redis?.check()

  let log: AuditLog | undefined
  if (keys.audit && options.audit) {
    log = await (await import('./audit/log.js')).openAuditLog(resolve(options.audit.file), keys.audit, notify)
    cleanups.push(log.close)
  }
  const refusals = log && countRefusals(log)
  cleanups.push(() => refusals?.close())
  const record: Core['record'] = async (event) => {
    const decision = await recordDecision(event, log, refusals)
    metrics?.countDecision(decision)
    return decision
  }
  const admit: Core['admit'] = (identity) => (floor.denial ? { denial: floor.denial, ...identity } : identity)

  return {
    get current() {
      return deployments.current
    },
    ...{ audience, notify, admit, limitRate, record, offeredLinks, close },
    authenticate: async (token) => admit(await authenticate(token)),
    askApproval: signedApprovals(keys.approvals, usedApprovals),
    refuse: (via, decision, caller) =>
      record({ via, decision, caller, cause: 'call', digest: deployments.current.policy.digest }),
    denialFor(error) {
      notify('gateway-error', `A request could not be decided: ${messageOf(error)}`)
      return denial('gateway-error', 'The gateway could not decide this request.')
    },
    reload: deployments.reload,
    onReload: deployments.onReload,
    metrics: async () => metrics?.render(deployments.current.policy) ?? '',
    async faults() {
      const redisWorks = redis?.check()
      // Without a rate limit only approvals need Redis, and the gateway is still of use.
      const lacksRedis = limitRate && (await redisWorks) === false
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
