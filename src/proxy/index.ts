export { type ProxiedApiOptions, type ProxyOptions, type ProxyService, serveProxy } from './serve.js'
