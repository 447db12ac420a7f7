// Loaded into a server, to answer the benchmark that started it.
const ANSWERS = {
  usage: () => process.resourceUsage(),
  memory() {
    globalThis.gc()
    return process.memoryUsage()
  },
}
process.on('message', (asked) => process.send(ANSWERS[asked]()))
process.channel.unref()
