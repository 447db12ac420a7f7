import { COMMANDS } from './commands/index.js'
import { watchOutput } from './output.js'
import { run } from './program.js'

watchOutput()
void run(process.argv.slice(2), COMMANDS)
