// Finds the tests of a configuration, and checks their form.
import { type Diagnostic, type Place, ToolsealError, throwOnErrors } from '../base/errors.js'
import { isObject } from '../base/json.js'
import { locateInConfig, parseFile, pathFrom } from '../config/load.js'
import type { PolicyTest } from '../config/tests.js'
import type { Config } from '../config/types.js'
import { schemaProblems } from '../config/validate.js'
import { readRequestLine } from './request.js'

/** Keeps the order of a result's keys in `--json`, whenever these are filled in. */
const UNLOCATED = { line: undefined, column: undefined }

export interface PlacedTest extends PolicyTest {
  /** It has no line yet. Finding one parses the file again, so that is left to whoever shows it. */
  place: Place
}

/** The configuration's own tests, and then those of each file that it names. */
export async function readTests(file: string, { tests }: Config): Promise<PlacedTest[]> {
  const all = await checked(file, tests, '/tests', true)
  const named = (tests ?? []).flatMap((item, index) =>
    typeof item === 'string' ? pathFrom(file, item, `/tests/${index}`) : [],
  )
  for (const other of new Set(named)) {
    const content = await parseFile(other, 'the test file')
    if (Array.isArray(content)) all.push(...(await checked(other, content, '')))
    else if (isObject(content) && Object.keys(content).join() === 'tests')
      all.push(...(await checked(other, content.tests, '/tests')))
    else {
      const message = 'A test file holds a list of tests, alone or under `tests`, and nothing else.'
      throw new ToolsealError('test-invalid', message, { file: other })
    }
  }
  return all
}

async function checked(file: string, tests: unknown, root: string, mayNameFiles = false): Promise<PlacedTest[]> {
  const problems: Diagnostic[] = []
  const refuse = (message: string, pointer: string): unknown =>
    problems.push({ severity: 'error', code: 'test-invalid', message, file, pointer })
  if (!tests || (Array.isArray(tests) && tests.length === 0))
    refuse('There are no tests, so nothing would be checked. List some under `tests`.', tests === undefined ? '' : root)
  else
    for (const { pointer, ...problem } of await schemaProblems({ tests }))
      problems.push({ ...problem, file, pointer: pointer?.replace('/tests', root) })

  const placed: PlacedTest[] = []
  for (const [index, test] of (problems.length > 0 ? [] : (tests as (PolicyTest | string)[])).entries()) {
    const pointer = `${root}/${index}`
    if (typeof test !== 'string') placed.push({ ...test, place: { file, pointer, ...UNLOCATED } })
    const fault = typeof test === 'string' ? !mayNameFiles && 'Only the configuration names test files.' : faultOf(test)
    if (fault) refuse(fault, pointer)
  }
  await locateInConfig(file, problems)
  throwOnErrors(problems)
  return placed
}

function faultOf(test: PolicyTest): string | undefined {
  const has = (...keys: (keyof PolicyTest)[]): boolean => keys.some((key) => test[key] !== undefined)
  const isWhole = has('tool') ? !has('request', 'headers', 'body') : has('request') && !has('arguments')
  if (!isWhole) return 'A test has `request`, with any `headers` and `body`, or else `tool`, with any `arguments`.'
  if (test.request !== undefined && !readRequestLine(test.request))
    return '`request` is a method and a URL, such as GET /v1/orders/7.'
  return undefined
}
