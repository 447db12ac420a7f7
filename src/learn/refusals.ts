import { isObject, type JsonObject } from '../base/json.js'
import { joinResults, textOrEmpty } from '../gateway/audit/join-results.js'
import type { Departure } from '../pipeline/departures.js'

/** A record of a call that was refused, or would have been. */
export interface Refusal {
  code: string
  observed: boolean
  /** The empty text stands for whatever the record lacks. */
  api: string
  caller: string
  tool: string
  method: string
  path: string
  departures: Departure[]
  /** The API's, where we sent the request on. */
  status?: number
}

/** A log that was not verified may hold anything. */
export async function* readRefusals(records: AsyncIterable<JsonObject[]>): AsyncGenerator<Refusal> {
  for await (const call of joinResults(records, ({ outcome }) => outcome !== 'allow')) yield toRefusal(call)
}

function toRefusal({ code, observed, api, caller, tool, method, path, departures, status }: JsonObject): Refusal {
  return {
    ...{ code: textOrEmpty(code), api: textOrEmpty(api), caller: textOrEmpty(caller), tool: textOrEmpty(tool) },
    ...{ method: textOrEmpty(method), path: textOrEmpty(path), observed: observed === true },
    status: typeof status === 'number' ? status : undefined,
    departures: Array.isArray(departures) ? departures.filter(isDeparture) : [],
  }
}

const KNOWN = {
  kind: /^(?:route|undeclared|repeated|misfit|cut)$/,
  in: /^(?:path|query|header|body)$/,
  type: /^(?:string|number|integer|boolean|null|array|object|file)$/,
  keyword: /^[A-Za-z]+$/,
  name: /^/,
  base: /^/,
}

function isDeparture(value: unknown): value is Departure {
  if (!isObject(value) || value.kind === undefined) return false
  const { at = [] } = value
  const fits = ([field, pattern]: [string, RegExp]): boolean =>
    value[field] === undefined || (typeof value[field] === 'string' && pattern.test(value[field]))
  return Object.entries(KNOWN).every(fits) && Array.isArray(at) && at.every((key) => typeof key === 'string')
}
