import fc from 'fast-check'
import { expect, test } from 'vitest'
import { portablePattern } from '../../src/compile/schema/pattern.js'

test.each([
  [String.raw`^\d\d\:\d\d$`, '12:30', '1230'],
  [String.raw`^\p{L}+$`, 'Åre', 'A1'],
  [String.raw`^[\p{L}\_]+$`, 'Å_', 'p{L}'],
  [String.raw`^[\w-.]+$`, 'a-.', 'a,'],
  [String.raw`^[a\-z]\-$`, '--', 'b-'],
  [String.raw`\A\p{Alnum}+\z`, 'a1', 'é'],
  [String.raw`^\p{Han}\_$`, '作_', 'a_'],
  [String.raw`^[\p{Print}&&[^|:/]]+$`, 'a b', 'a|b'],
  ['^[[:alpha:]]{2}$', 'ab', 'a1'],
  ['(?i)^ab[c-e]$', 'AbD', 'abf'],
  ['(?s)^a.b$', 'a\nb', 'ab'],
  [String.raw`^(?P<n>\d)++$`, '12', 'a'],
  ['/^ab$/i', 'AB', '/ab/'],
  ['^a{,2}$', 'aa', 'aaa'],
  ['^{a}$', '{a}', 'a'],
  [String.raw`^(?!\.)+.+$`, 'a.', '.a'],
])('%s keeps its meaning', (pattern, fits, misses) => {
  const expression = new RegExp(portablePattern(pattern), 'u')
  expect([expression.test(fits), expression.test(misses)]).toEqual([true, false])
})

test.each(['(', '[a', String.raw`\p{Nonsense}`, String.raw`\Qa\E`, '[z-a]', '[a-z[0-9]]', '[]a]', 'a**'])(
  '%s has no clear meaning',
  (pattern) => {
    expect(portablePattern(pattern)).toBeUndefined()
  },
)

test("a pattern in JavaScript's lenient dialect matches the same texts once restated", () => {
  const pieces = [
    'a',
    '-',
    '_',
    ':',
    '\\_',
    '\\:',
    '\\-',
    '\\w',
    '\\d',
    '\\.',
    '[',
    '[^',
    ']',
    '{',
    '}',
    '{2}',
    '(',
    '(?!',
    ')',
    '|',
    '*',
    '^',
    '$',
  ]
  const patterns = fc.array(fc.constantFrom(...pieces), { maxLength: 7 }).map((parts) => parts.join(''))
  const texts = fc.array(fc.string({ unit: fc.constantFrom(...'a1-_:.{}]'), maxLength: 4 }), { minLength: 10 })
  fc.assert(
    fc.property(patterns, texts, (pattern, samples) => {
      let lenient: RegExp
      try {
        lenient = new RegExp(pattern)
      } catch {
        return fc.pre(false)
      }
      fc.pre(!/\[\^?\].*\]|\[.*\[.*\].*\]/.test(pattern))
      const restated = new RegExp(portablePattern(pattern) ?? '(', 'u')
      expect(samples.map((text) => restated.test(text))).toEqual(samples.map((text) => lenient.test(text)))
    }),
    { seed: 7, numRuns: 3000 },
  )
})
