// Bundles the playground into one page that loads nothing, so that its policy can forbid every request.
import { createHash } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { build } from 'esbuild'
import project from '../package.json' with { type: 'json' }
import { licences } from './licences.mjs'

const OUT = 'dist/playground'
const read = (file) => readFileSync(file, 'utf8')

async function bundle(entry, constants = {}) {
  const { outputFiles, metafile } = await build({
    entryPoints: [`src/playground/${entry}`],
    define: Object.fromEntries(Object.entries(constants).map(([name, text]) => [name, JSON.stringify(text)])),
    bundle: true,
    minify: true,
    target: 'es2023',
    write: false,
    metafile: true,
    logLevel: 'warning',
  })
  return { text: outputFiles[0].text, metafile }
}

function contentSecurityPolicy(script, style) {
  const hash = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`
  const allowed = `script-src ${hash(script)}; style-src ${hash(style)}; worker-src blob:; img-src data:`
  return `default-src 'none'; ${allowed}; base-uri 'none'; form-action 'none'`
}

const [worker, style] = await Promise.all([bundle('worker/index.ts'), bundle('styles/index.css')])
const script = await bundle('main.ts', { WORKER_SOURCE: worker.text, EXAMPLE: read('examples/orders.yaml') })
const parts = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy(script.text, style.text)}" />`,
  style: `<style>${style.text}</style>`,
  script: `<script type="module">${script.text}</script>`,
  version: project.version,
}
const page = read('src/playground/index.html').replace(/<!-- (\w+) -->/g, (_, name) => parts[name])

mkdirSync(OUT, { recursive: true })
writeFileSync(`${OUT}/index.html`, page)
writeFileSync(`${OUT}/playground-licenses.txt`, licences(worker, script))
