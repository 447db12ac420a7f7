export type { EventCode } from '../base/codes.js'
export { serveMcpHttp } from './http.js'
export { serveMcpStdio } from './stdio.js'
export type { McpHttpOptions, McpHttpService, McpStdioOptions, McpStdioService } from './types.js'
