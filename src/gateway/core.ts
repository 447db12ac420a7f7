import { resolve } from 'node:path'
import type { Redis } from 'ioredis'
import { visible } from '../base/visible.js'
import { approvalDesk } from './approvals/desk.js'
import { memoryLedger, redisLedger } from './approvals/ledger.js'
import type { AuditLog } from './audit/log.js'
import { authenticator } from './callers.js'
import { type Prepare, watchDeployment } from './deployment.js'
import { readKeys } from './keys.js'
import type { Metrics } from './metrics.js'
import { recorder, settler } from './settle.js'
import type { Core, CoreOptions, GatewayEvent, Notify } from './types.js'

type Cleanup = () => unknown

/** Verifies the manifest and starts what the options ask for. Each optional part loads its library only then. */
export async function createCore(options: CoreOptions, prepare: Prepare = () => {}): Promise<Core> {
  const cleanups: Cleanup[] = []
  const close = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0)) await cleanup()
  }
  try {
    return await assemble(options, prepare, cleanups, close)
  } catch (error) {
    await close()
    throw error
  }
}

async function assemble(
  options: CoreOptions,
  prepare: Prepare,
  cleanups: Cleanup[],
  close: Core['close'],
): Promise<Core> {
  const metrics = options.metrics ? (await import('./metrics.js')).createMetrics() : undefined
  const notify = notifier(options.onEvent ?? tellStandardError, metrics)
  const keys = await readKeys(options)
  const deployments = await watchDeployment({ ...options, trust: keys.manifests }, prepare, notify)
  cleanups.push(deployments.close)
  const api = deployments.current.policy.manifest.api.id
  const audience = options.audience || api
  const authenticate = authenticator({ ...options, audience }, keys, notify)

  let redis: Redis | undefined
  if (options.redis !== undefined) redis = await (await import('./redis.js')).connectRedis(options.redis, notify)
  cleanups.push(() => redis?.disconnect())
  const throttle = options.rateLimit && (await import('./rate-limit.js')).rateLimiter(options.rateLimit, api, redis)
  const desk = approvalDesk(keys.approvals, redis ? redisLedger(redis) : memoryLedger())

  let log: AuditLog | undefined
  if (keys.audit && options.audit) {
    log = await (await import('./audit/log.js')).openAuditLog(resolve(options.audit.file), keys.audit, notify)
  }
  cleanups.push(() => log?.close())
  const record = recorder(log, metrics)

  return {
    get current() {
      return deployments.current
    },
    ...{ audience, notify, authenticate, record, close, ...desk },
    throttle,
    settle: settler({ ...desk, record, notify }),
    reload: deployments.reload,
    onReload: deployments.onReload,
    metrics: async () => (await metrics?.render(deployments.current.policy)) ?? '',
    async faults() {
      const { expiresAt } = deployments.current.policy.seal
      const found = {
        'seal-expired': expiresAt !== undefined && Date.parse(expiresAt) <= Date.now(),
        'audit-unavailable': log?.isWritable() === false,
        // Without a rate limit only approvals need Redis, and the gateway is still of use.
        'redis-unavailable': throttle && redis && !(await redis.ping().catch(() => false)),
      }
      return Object.entries(found).flatMap(([code, isFound]) => (isFound ? code : []))
    },
  }
}

/** A fault that every request meets is told once in a while, and counted every time. */
function notifier(onEvent: (event: GatewayEvent) => void, metrics: Metrics | undefined): Notify {
  let last = { message: '', at: 0 }
  return (code, message) => {
    metrics?.countEvent(code)
    if (message === last.message && Date.now() - last.at < 10_000) return
    last = { message, at: Date.now() }
    const event = { code, message }
    // A listener's fault must not change a verdict or end the process, and the event must still be told.
    new Promise((resolve) => resolve(onEvent(event))).catch(() => tellStandardError(event))
  }
}

function tellStandardError({ code, message }: GatewayEvent): void {
  process.stderr.write(`${visible(`toolseal [${code}] ${message}`)}\n`)
}
