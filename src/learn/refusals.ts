import { ToolsealError } from '../base/errors.js'
import { isObject, type JsonObject } from '../base/json.js'
import { KNOWN_FORMATS, parseRecord } from '../gateway/audit/format.js'
import { readLines } from '../gateway/audit/lines.js'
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
}

/** The refusals among the first `most` decisions. A log that was not verified may hold anything. */
export async function* readRefusals(files: string[], most = Number.POSITIVE_INFINITY): AsyncGenerator<Refusal> {
  let decisions = 0
  for (const file of files) {
    let isLog = false
    for await (const { number, text, isEnded } of readLines(file)) {
      const record = parseRecord(text)
      if (!record && !isEnded && isLog) break
      isLog ||= KNOWN_FORMATS.includes(record?.format as string)
      if (!record || !isLog) throw notALog(file, number)
      if (record.type !== 'decision') continue
      if (++decisions > most) return
      if (record.outcome !== 'allow') yield toRefusal(record)
    }
    if (!isLog) throw notALog(file, 1)
  }
}

function notALog(file: string, line: number): ToolsealError {
  return new ToolsealError('audit-unverified', 'This line is no record of an audit log that this version reads.', {
    file,
    line,
  })
}

const textOrEmpty = (value: unknown): string => (typeof value === 'string' ? value : '')

function toRefusal({ code, observed, api, caller, tool, method, path, departures }: JsonObject): Refusal {
  return {
    ...{ code: textOrEmpty(code), api: textOrEmpty(api), caller: textOrEmpty(caller), tool: textOrEmpty(tool) },
    ...{ method: textOrEmpty(method), path: textOrEmpty(path), observed: observed === true },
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
