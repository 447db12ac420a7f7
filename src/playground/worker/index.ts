import { expose } from 'comlink'
import { describeTool, exportAs, findTools, open } from './session.js'
import { verify } from './verification.js'

const api = { open, findTools, describeTool, exportAs, verify }
export type WorkerApi = typeof api

expose(api)
