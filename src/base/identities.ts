/** Makes a function that gives each object a number of its own, so that a list of objects can be a map's key. */
export function identities(): (object: object) => number {
  const numbers = new WeakMap<object, number>()
  let count = 0
  return (object) => {
    if (!numbers.has(object)) numbers.set(object, count++)
    return numbers.get(object) as number
  }
}
