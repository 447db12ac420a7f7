import { createReadStream } from 'node:fs'
import { ToolsealError } from '../../base/errors.js'
import { causeOf } from '../../base/files.js'
import type { JsonObject } from '../../base/json.js'
import { KNOWN_FORMATS, LONGEST_LINE, parseRecord } from './format.js'

export interface Line {
  number: number
  text: string
  /** Absent if the text is no record. */
  record?: JsonObject
  /** False for a last line that has no newline. */
  isEnded: boolean
}

/**
 * The lines that are not blank, as many at a time as one read brings. Unlike `readline` it holds only the start of a
 * line that is too long for a record.
 */
export async function* readLines(file: string, onRead?: (bytes: number) => void): AsyncGenerator<Line[]> {
  const decoder = new TextDecoder()
  let number = 1
  let rest = ''
  try {
    for await (const chunk of createReadStream(file)) {
      onRead?.(chunk.length)
      const texts = (rest + decoder.decode(chunk, { stream: true })).split(/\r?\n/)
      rest = (texts.pop() as string).slice(0, LONGEST_LINE + 1)
      yield texts.map((text) => lineOf(number++, text, true)).filter(({ text }) => text !== '')
    }
  } catch (error) {
    throw new ToolsealError('file-unreadable', `Cannot read the audit log: ${causeOf(error)}.`, { file })
  }
  rest += decoder.decode()
  if (rest) yield [lineOf(number, rest, false)]
}

function lineOf(number: number, text: string, isEnded: boolean): Line {
  return { number, text, record: text === '' || text.length > LONGEST_LINE ? undefined : parseRecord(text), isEnded }
}

/** Every record, with no check but that the files are logs. */
export async function* unverifiedRecords(files: string[]): AsyncGenerator<JsonObject[]> {
  for (const file of files) {
    let isLog = false
    for await (const lines of readLines(file)) {
      const records: JsonObject[] = []
      for (const { number, record, isEnded } of lines) {
        if (!record && !isEnded && isLog) break
        isLog ||= KNOWN_FORMATS.includes(record?.format as string)
        if (!record || !isLog) throw notALog(file, number)
        records.push(record)
      }
      yield records
    }
    if (!isLog) throw notALog(file, 1)
  }
}

function notALog(file: string, line: number): ToolsealError {
  const message = 'This line is no record of an audit log that this version reads.'
  return new ToolsealError('audit-unverified', message, { file, line })
}
