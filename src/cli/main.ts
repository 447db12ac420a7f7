import { fstatSync, writeFileSync } from 'node:fs'
import { causeOf } from '../base/files.js'
import { EXIT_BAD_INPUT, tell } from './output.js'
import { run } from './program.js'

// To a file, Node writes each piece once and ignores a short write. `writeFileSync` goes on, and so meets the cause.
if (fstatSync(1).isFile()) {
  process.stdout._write = (chunk, _encoding, done) => {
    try {
      writeFileSync(1, chunk)
    } catch (error) {
      return done(error as Error)
    }
    done()
  }
}

process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  // A reader that has seen enough, such as `head`, is no failure.
  if (error.code === 'EPIPE') process.exit()
  tell(`error [file-unwritable] Cannot write all of standard output: ${causeOf(error)}.`)
  process.exit(EXIT_BAD_INPUT)
})

// There is nowhere left to report this, and a crash would exit 1, which is a considered no.
process.stderr.on('error', () => {})

void run(process.argv.slice(2))
