// The entry point of dist/toolseal-verify.cjs: `toolseal verify` and no other command.
import { watchOutput } from './output.js'
import { run } from './program.js'

watchOutput()
void run(
  ['verify', ...process.argv.slice(2)],
  [['verify', "check a manifest's seal", () => import('./commands/verify.js')]],
)
