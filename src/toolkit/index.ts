export { loadConfig } from '../config/load.js'
export type { Page } from './catalog.js'
export type { LogEntry } from './middleware/log.js'
export type { ToolkitOptions } from './options.js'
export type { AnswerTo, ProviderToolCall } from './providers.js'
export { resultText } from './result.js'
export { createSearch, type Search, type SearchHit, type SearchOptions } from './search/index.js'
export { createToolkit, type Toolkit } from './toolkit.js'
export type {
  ApiResponse,
  Auth,
  CallContext,
  Credentials,
  DecisionEvent,
  Exchange,
  Middleware,
  ToolResult,
} from './types.js'
