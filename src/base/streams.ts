/** A stream's bytes, or nothing if it has more than `most`. The rest is then not read. */
export async function readAtMost(
  stream: AsyncIterable<Uint8Array> | Uint8Array[],
  most: number,
): Promise<Buffer<ArrayBuffer> | undefined> {
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of stream) {
    size += chunk.length
    if (size > most) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks)
}
