import { resolve } from 'node:path'
import { messageOf } from '../base/errors.js'
import { type ObserveOptions, observingNotice } from '../pipeline/observe.js'
import { denial } from '../pipeline/pipeline.js'
import type { RedisConnection } from '../store/connection.js'
import { folderStore } from '../store/folder.js'
import { memoryStore } from '../store/memory.js'
import { readTrust } from '../verify/files.js'
import { type ApiSetup, faultsOf, openApi, type ServedApi } from './api.js'
import { approvalStep } from './approvals/ask.js'
import type { AuditLog } from './audit/log.js'
import { type Recording, recordDecision, resultRecorder } from './audit/record.js'
import { countRefusals } from './audit/summary.js'
import { serverBudgets } from './budgets.js'
import { authenticator } from './callers.js'
import type { Prepare } from './deployment.js'
import { notifier } from './events.js'
import { audienceOf, withGrantAdvice } from './grant.js'
import type { ServeOptions } from './http/serve.js'
import { readKeys } from './keys.js'
import { createMetrics } from './metrics.js'
import type { Core, CoreOptions, Cores, Shared, SharedOptions } from './types.js'

const DEFAULT_STATE = '.toolseal'

/** What one way in needs of the core, apart from its user's options. */
export interface CoreSetup {
  prepare?: Prepare
  /**
   * A host launches the server. The working folder is then not the user's choice, so without the option `state` it
   * remembers in memory. Several may run at once, so each takes the first audit log that is free.
   */
  isLaunched?: boolean
}

type Cleanup = () => unknown

/** The core of a server with one API. */
export async function createCore(
  options: CoreOptions & ObserveOptions,
  { prepare, isLaunched }: CoreSetup = {},
): Promise<Core> {
  const { byApi } = await createCores(options, [{ ...options, prepare }], isLaunched)
  return [...byApi.values()][0] as Core
}

/** Verifies each manifest and starts what the options ask for. Each optional part loads its library only then. */
export async function createCores(
  options: SharedOptions & ObserveOptions,
  setups: ApiSetup[],
  isLaunched = false,
): Promise<Cores> {
  const cleanups: Cleanup[] = []
  const close = async (): Promise<void> => {
    for (const cleanup of cleanups.splice(0).reverse()) await cleanup()
  }
  try {
    const state = options.state ?? (isLaunched ? undefined : DEFAULT_STATE)
    const withKeys = setups.map((setup) => ({ ...setup, trust: readTrust(setup.trust) }))
    return await assemble({ ...options, state }, withKeys, cleanups, close, isLaunched)
  } catch (error) {
    await close()
    throw error
  }
}

async function assemble(
  options: SharedOptions & ObserveOptions & Pick<ServeOptions, 'tls'>,
  setups: ApiSetup[],
  cleanups: Cleanup[],
  close: Shared['close'],
  isLaunched: boolean,
): Promise<Cores> {
  const metrics = options.metrics ? createMetrics(options.observe) : undefined
  const notify = notifier(options.onEvent ?? undefined, metrics, setups.length > 1)
  const keys = await readKeys({ ...options, trust: setups.flatMap(({ trust }) => trust) })

  let redis: RedisConnection | undefined
  if (options.redis !== undefined) {
    redis = await (await import('../store/connection.js')).connectRedis(options.redis, notify)
    cleanups.push(redis.close)
  }
  const own = options.state === undefined ? memoryStore() : folderStore(resolve(options.state))
  const replicas = redis && (await import('../store/redis.js')).redisStore(redis)
  const store = replicas ?? own
  const { usedApprovals, offeredLinks } = store

  const apis: ServedApi[] = []
  for (const setup of setups) {
    const api = await openApi(setup, { own: own.seals, replicas: replicas?.seals, notify, others: [...apis] })
    apis.push(api)
    cleanups.push(api.deployments.close)
    redis?.addProbe(api.floor.share)
  }
  const ids = apis.map(({ id }) => id)
  const audience = audienceOf(options, ids)
  const callers = authenticator(options, apis, keys, notify)
  const limitRate = options.rateLimit && (await import('./rate-limit.js')).rateLimiter(options.rateLimit, ids, redis)

  if (keys.approvals.length > 0 || options.approvals)
    redis?.addProbe(async () => usedApprovals.spend('probe', await usedApprovals.scope()))
  const { probe: probeBudgets, check: checkBudgets, ...budgetSteps } = serverBudgets(store.budgets, apis, notify)
  redis?.addProbe(probeBudgets)
  await redis?.check()

  let log: AuditLog | undefined
  if (keys.audit && options.audit) {
    const { openAuditLog, openFreeLog } = await import('./audit/log.js')
    log = await (isLaunched ? openFreeLog : openAuditLog)(resolve(options.audit.file), keys.audit, notify)
    cleanups.push(log.close)
  }
  if (options.observe) notify('observing', observingNotice(log !== undefined))
  const refusals = log && countRefusals(log)
  cleanups.push(() => refusals?.close())
  const recording: Recording = {
    log,
    refusals,
    detail: options.audit?.detail,
    mode: options.observe ? 'observe' : undefined,
  }

  const approvalsPage =
    options.approvals &&
    (await (
      await import('./approvals-page/index.js')
    ).openApprovalsPage(
      { ...options.approvals, issuer: options.issuer, tls: options.tls },
      { store, usedApprovals: replicas?.usedApprovals, keys: keys.approvals, log, notify },
    ))
  if (approvalsPage) cleanups.push(approvalsPage.close)

  const shared: Shared = {
    ...{ audience, notify, limitRate, offeredLinks, close },
    ...budgetSteps,
    isObserving: options.observe,
    ...callers,
    approvalsPage,
    askApproval: approvalStep(keys.approvals, usedApprovals, approvalsPage, Boolean(redis)),
    async record(event, api) {
      const advised = apis.length > 1 && api ? { ...event, decision: withGrantAdvice(event.decision, api) } : event
      const decision = await recordDecision(advised, recording, api)
      metrics?.countDecision(decision, api)
      return decision
    },
    recordResult: log && resultRecorder(log),
    denialFor(error) {
      notify('gateway-error', `A request could not be decided: ${messageOf(error)}`)
      return denial('gateway-error', 'The gateway could not decide this request.')
    },
    reload: async () => (await Promise.all(apis.map(({ deployments }) => deployments.reload()))).includes(true),
    metrics: async () => metrics?.render(apis.map(({ deployments }) => deployments.current.policy)) ?? '',
    async faults() {
      const redisWorks = redis?.check()
      // Without a rate limit only approvals and budgets need the store, and the gateway is still of use.
      void checkBudgets()
      const lacksRedis = limitRate && (await redisWorks) === false
      const ofRedis = lacksRedis ? ['redis-unavailable' as const] : []
      return [...faultsOf(apis), ...ofRedis, ...(log?.faults() ?? [])]
    },
  }
  return { shared, byApi: new Map(apis.map((api) => [api.id, coreOf(api, shared)])) }
}

function coreOf({ id, deployments, floor }: ServedApi, shared: Shared): Core {
  const admit: Core['admit'] = (identity) => (floor.denial ? { denial: floor.denial, ...identity } : identity)
  return {
    ...shared,
    get current() {
      return deployments.current
    },
    onReload: deployments.onReload,
    admit,
    authenticate: async (token) => admit(await shared.identify(token, id)),
    record: (event) => shared.record(event, id),
    refuse: (via, decision, caller) =>
      shared.record({ via, decision, caller, cause: 'call', digest: deployments.current.policy.digest }, id),
  }
}
