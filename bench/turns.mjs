// Times calls that are made one after another, as an agent makes them.
import { median, ratio } from './process.mjs'

const WARMING_MS = 2000
const ROUNDS = 7
const ROUND_MS = 100

async function timeOf({ call, check }, ms) {
  let [calls, total] = [0, 0]
  for (const end = performance.now() + ms; performance.now() < end; calls++) {
    const start = performance.now()
    const answer = await call()
    total += performance.now() - start
    check(answer)
  }
  return total / calls
}

/** The ways take turns. Each has a `call`, a `check` of its answer that is not timed, and perhaps one to stand `beside`. */
export async function printInTurns(title, ways) {
  const times = Object.fromEntries(Object.keys(ways).map((name) => [name, []]))
  for (const way of Object.values(ways)) await timeOf(way, WARMING_MS)
  for (let round = 0; round < ROUNDS; round++)
    for (const [name, way] of Object.entries(ways)) times[name].push(await timeOf(way, ROUND_MS))
  console.log(title)
  for (const [name, { beside }] of Object.entries(ways)) {
    const share = beside && median(times[name].map((ms, round) => ratio(ms, times[beside][round])))
    const line = `  ${name.padEnd(28)}${median(times[name]).toFixed(3).padStart(8)} ms`
    console.log(beside ? `${line}  ${share.toFixed(2)} of ${beside}` : line)
  }
}
