import { readdirSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folderStore } from '../../src/store/folder.js'
import { memoryRecords, memoryStore } from '../../src/store/memory.js'
import { update } from '../../src/store/records.js'
import { scratch } from '../support/cli.js'
import { testRecords } from './contract.js'

vi.mock('node:fs/promises', { spy: true })

testRecords('memory', () => Array(2).fill(memoryStore()))
testRecords('folder', () => Array(2).fill(scratch()).map(folderStore))

function skipAhead(seconds) {
  vi.setSystemTime(Date.now() + seconds * 1000)
  onTestFinished(() => void vi.useRealTimers())
}

async function folderWithRecord() {
  const state = scratch()
  const [records, folder] = [folderStore(state).budgets, join(state, 'budgets')]
  await records.replace('a', undefined, 'spent', 60)
  const paths = () =>
    readdirSync(folder, { recursive: true })
      .filter((name) => name !== '.gitignore')
      .map((name) => join(folder, name))
  const { version } = await records.read('a')
  return { records, folder, paths, version }
}

test('files are private, and neither old versions nor refused writes stay', async () => {
  const { records, paths, version } = await folderWithRecord()
  await records.replace('a', version, 'more', 60)
  await records.replace('a', version, 'stale', 60)
  await records.replace('a', undefined, 'rival', 60)
  expect(
    paths()
      .map((path) => statSync(path).mode & 0o777)
      .sort(),
  ).toEqual([0o600, 0o600, 0o700])
})

test('a write removes the files of other records that have expired', async () => {
  const { records, paths } = await folderWithRecord()
  const before = paths()
  skipAhead(61)
  await records.replace('b', undefined, 'new', 60)
  expect(paths().filter((path) => before.includes(path))).toEqual([])
})

test.for([
  ['emptied', (file) => writeFileSync(file, '')],
  ['changed', (file) => writeFileSync(file, 'spenT')],
  ['removed', (file) => rmSync(file)],
])('a record whose text was %s is an error, and never absent', async ([, damage]) => {
  const { records, folder, version } = await folderWithRecord()
  damage(join(folder, version))
  await expect(records.read('a')).rejects.toThrow(/is damaged/)
  expect(await records.replace('a', undefined, 'afresh', 60)).toBe(false)
})

test('a listing passes over a record whose text its reader refuses, and says where that is', async () => {
  const { records, folder, version } = await folderWithRecord()
  await records.replace('b', undefined, '1', 60)
  const read = []
  expect(await records.each((text) => read.push(JSON.parse(text)))).toEqual([join(folder, version.slice(0, 32))])
  expect(read).toEqual([1])
})

test('a listing that runs out of open files fails, and calls no record damaged', async () => {
  const { records } = await folderWithRecord()
  vi.mocked(readFile).mockRejectedValueOnce(Object.assign(new Error('too many open files'), { code: 'EMFILE' }))
  await expect(records.each(() => {})).rejects.toThrow('too many open files')
  expect(await records.each(() => {})).toEqual([])
})

test('a damaged record that cannot be swept fails no write of another', async () => {
  const { records, folder, version } = await folderWithRecord()
  const keyFolder = join(folder, version.slice(0, 32))
  rmSync(keyFolder, { recursive: true })
  writeFileSync(keyFolder, '')
  skipAhead(61)
  expect(await records.replace('b', undefined, 'new', 60)).toBe(true)
})

test('a change that throws fails alone, and a write that fails fails every change in it', async () => {
  const records = memoryRecords()
  const append =
    (letter) =>
    (text = '') => ({ result: text + letter, write: { text: text + letter, keptSeconds: 60 } })
  const settle = async (...changes) =>
    (await Promise.allSettled(changes.map((change) => update(records, 'a', change)))).map(({ value }) => value)
  expect(await settle(append('a'), append('b'), JSON.parse, append('c'))).toEqual(['a', 'ab', undefined, 'abc'])
  const replace = vi.spyOn(records, 'replace').mockRejectedValue(new Error('full'))
  expect(await settle(append('d'), append('e'), append('f'))).toEqual([undefined, undefined, undefined])
  replace.mockRestore()
  expect(await settle(append('g'))).toEqual(['abcg'])
})

test('a full memory refuses new keys, keeps the live ones, and takes more once they expire', async () => {
  const records = memoryRecords(1000)
  for (const key of ['a', 'b']) await records.replace(key, undefined, 'spent', 60)
  await expect(records.replace('c', undefined, 'spent', 60)).rejects.toThrow(/is full/)
  expect(await records.replace('a', (await records.read('a')).version, 'x'.repeat(300), 60)).toBe(true)
  await expect(records.replace('b', (await records.read('b')).version, 'x'.repeat(600), 60)).rejects.toThrow(/is full/)
  expect((await records.read('b')).text).toBe('spent')
  skipAhead(61)
  expect(await records.replace('c', undefined, 'spent', 60)).toBe(true)
})
