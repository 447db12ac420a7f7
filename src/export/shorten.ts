/** At most `limit` characters, ending in an ellipsis where it cut, and at the end of a word if one is near. */
export function shorten(text: string, limit: number): string {
  if (text.length <= limit) return text
  const start = text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')
  const space = Math.max(start.lastIndexOf(' '), start.lastIndexOf('\n'))
  return `${(space > limit * 0.8 ? start.slice(0, space) : start).trimEnd()}…`
}
