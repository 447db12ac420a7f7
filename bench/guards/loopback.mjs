// With a guard out, a request may go where no test meant it to. Every client here connects through this method.
import { Socket } from 'node:net'

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/
const { connect } = Socket.prototype

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat()
  const host = typeof first === 'object' ? first.host : typeof second === 'string' && second
  if (!host || LOOPBACK.test(host)) return connect.apply(this, args)
  this.connecting = true
  process.nextTick(() => this.destroy(Object.assign(new Error(`${host} is not loopback.`), { code: 'ENOTFOUND' })))
  return this
}

// A proxy on loopback would pass a request on.
for (const name of Object.keys(process.env)) if (/^https?_proxy$/i.test(name)) delete process.env[name]
