import { readFileSync } from 'node:fs'

export async function readDescription(file) {
  const text = readFileSync(file, 'utf8')
  return file.endsWith('.json') ? JSON.parse(text) : (await import('js-yaml')).load(text)
}
