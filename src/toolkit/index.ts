export type { DecisionCode, ResultCode } from '../base/codes.js'
export { loadConfig } from '../config/load.js'
export type { DecisionEvent } from '../pipeline/types.js'
export {
  createSearch,
  type RankedSearch,
  type Ranker,
  type Search,
  type SearchHit,
  type SearchOptions,
} from '../search/index.js'
export type { LogEntry } from '../upstream/middleware/log.js'
export type { ApiResponse, Auth, Credentials, Exchange, Middleware } from '../upstream/types.js'
export type { AnswerTo, ProviderToolCall } from './adapters/providers.js'
export type { Page } from './catalog.js'
export type { ToolkitOptions } from './options.js'
export { resultText } from './results/result.js'
export { createToolkit, type Toolkit } from './toolkit.js'
export type { CallContext, ToolResult } from './types.js'
