export type { AuditFaultCode, DecisionCode, EventCode } from '../base/codes.js'
export { type AuditOptions, type AuditReport, verifyAuditLog } from './audit/verify.js'
export { createGateway, type Gateway, type GatewayOptions } from './gateway.js'
export type { GatewayEvent } from './types.js'
