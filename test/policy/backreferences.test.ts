import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { compilePattern } from '../../src/validate/pattern.js'
import { bodyOf, oneTool } from './support.js'

const { pattern } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom('a', 'b', '.', '[^a]', '😀', 'K', '\\1', '\\1', '\\2'),
    fc.tuple(fc.constantFrom('', '', '?:'), tie('pattern')).map(([kind, inner]) => `(${kind}${inner})`),
  ),
  term: fc.oneof(
    { maxDepth: 3 },
    {
      weight: 4,
      arbitrary: fc
        .tuple(tie('atom'), fc.constantFrom('', '', '', '*', '+', '?', '{2}', '{0,2}', '*?', '+?'))
        .map((parts) => parts.join('')),
    },
    fc.constantFrom('^', '$', '\\b'),
    fc.tuple(fc.constantFrom('=', '!', '<=', '<!'), tie('pattern')).map(([kind, inner]) => `(?${kind}${inner})`),
  ),
  pattern: fc
    .array(
      fc.array(tie('term'), { minLength: 1, maxLength: 2 }).map((terms) => terms.join('')),
      { minLength: 1, maxLength: 2 },
    )
    .map((choices) => choices.join('|')),
}))
const unit = fc.constantFrom('a', 'a', 'A', 'b', '\n', '😀', 'k', '\u212a')
const texts = fc.array(fc.string({ unit, maxLength: 5 }), { minLength: 8 })

test('backreferences and modifiers mean what they mean in ECMAScript', () => {
  const outcomes = [0, 0]
  const flagsOf = fc.constantFrom('', '', 'i', 'm', 's', 'ims')
  const property = fc.property(
    fc.tuple(pattern, pattern, pattern),
    flagsOf,
    fc.boolean(),
    texts,
    ([a, b, c], flags, refers, samples) => {
      const written = `(${a})(${b})?(?:${c})`
      const inner = refers ? written : written.replace(/\\\d/g, 'a')
      // The prefix steps by whole characters, where V8's own search also tries the middle of a surrogate pair.
      const native = new RegExp(`(?<![^])[^]*?(?:${inner})`, `uy${flags}`)
      const expected = samples.map((text) => text.search(native) === 0)
      expect(samples.map(compilePattern(`(?${flags}:${inner})`))).toEqual(expected)
      for (const isMatch of expected) outcomes[Number(isMatch)]++
    },
  )
  fc.assert(property, { seed: 1, numRuns: 1000 })
  expect(Math.min(...outcomes)).toBeGreaterThan(1000)
})

test.each([
  ['^(?i:a(?-i:b))c$', ['Abc'], ['ABc', 'AbC']],
  ['^(?<q>["\'])[^"\']*\\k<q>$', ['"a"', "''"], ['"a\'']],
  ['^(?:(?<n>a)|(?<n>b))\\k<n>$', ['aa', 'bb'], ['ab', 'b']],
  ['^(?:(a)|b)*\\1$', ['ab', 'aa'], ['a']],
])('%s', (source, matching, others) => {
  expect([...matching, ...others].filter(compilePattern(source))).toEqual(matching)
})

test('the clock has no say, and a long value takes no stack', async () => {
  const { call } = await oneTool({ requestBody: bodyOf({ type: 'string', pattern: '^(.).*\\1$' }) })
  let now = 0
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 60_000))
  const codes = [50_000, 2_000_000].map((length) => call('op', { body: `a${'b'.repeat(length)}a` }).code)
  clock.mockRestore()
  expect(codes).toEqual(['allowed', 'limit-exceeded'])
})
