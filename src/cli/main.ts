import { COMMANDS } from './commands/index.js'
import { watchOutput } from './output.js'
import { run } from './program.js'

watchOutput()
// Nothing is left to do or to write by then. Left to end by itself, Node would first take its heap apart.
process.once('beforeExit', () => process.exit())
void run(process.argv.slice(2), COMMANDS)
