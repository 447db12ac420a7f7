/** Whether a default switches nothing on: false, zero, null, or an empty text, list or object. */
export function isEmptyDefault(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0)
}
