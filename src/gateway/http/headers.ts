import type { Verdict } from '../types.js'

/** From the caller. Neither goes on to the API. */
export const TOKEN = 'toolseal-token'
export const APPROVAL = 'toolseal-approval'

/** From the proxy: what became of the original request's body. */
export const BODY = 'toolseal-body'

/** To the API, with an allowed request. */
export const CALLER = 'toolseal-caller'
export const RECEIPT = 'toolseal-receipt'

/** To nginx, which drops the body of a denial. */
export const PROBLEM = 'toolseal-problem'

export function allowedHeaders({ receipt }: Verdict, callerId: string): Record<string, string> {
  return { [CALLER]: callerId.replace(/[^!-$&-~]+/gu, encodeURIComponent), [RECEIPT]: receipt }
}
