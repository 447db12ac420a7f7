export { type ProxyOptions, type ProxyService, serveProxy } from './serve.js'
