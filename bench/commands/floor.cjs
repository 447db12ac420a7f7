// The least that a command must do: read and parse its files, and check a log's hashes and signatures.
const { readFileSync } = require('node:fs')

function checkLog(text) {
  const { createPublicKey, hash, verify } = require('node:crypto')
  const key = createPublicKey(readFileSync('keys/audit.pub'))
  let last = null
  for (const line of text.trimEnd().split('\n')) {
    const { type, seq, prev, time, sig } = JSON.parse(line)
    const isSigned = () =>
      verify(
        null,
        Buffer.from(`toolseal.audit/1 checkpoint ${seq} ${prev} ${time}`),
        key,
        Buffer.from(sig, 'base64url'),
      )
    if (prev !== last || (type === 'checkpoint' && !isSigned())) throw new Error(`Record ${seq} is wrong.`)
    last = hash('sha256', line)
  }
}

for (const file of process.argv.slice(2)) {
  const text = readFileSync(file, 'utf8')
  if (file.endsWith('.jsonl')) checkLog(text)
  else if (file.endsWith('.yaml')) require('js-yaml').load(text)
  else if (file.endsWith('.json')) JSON.parse(text)
}
