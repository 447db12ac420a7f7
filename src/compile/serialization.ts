import { textOf } from '../base/json.js'
import type { ParameterPlace, Serialization, Style } from '../manifest/types.js'
import type { Description } from '../openapi/description.js'
import { invalid, isTrue, type Node } from '../openapi/node.js'

const DELIMITED: Style[] = ['spaceDelimited', 'pipeDelimited', 'tabDelimited']
/** The styles of each place, its default first. Swagger 2.0 allows a delimiter anywhere. */
const STYLES: Record<ParameterPlace['in'], Style[]> = {
  path: ['simple', 'label', 'matrix', ...DELIMITED],
  query: ['form', 'deepObject', ...DELIMITED],
  header: ['simple', ...DELIMITED],
  cookie: ['form', 'cookie'],
  querystring: ['form'],
}

/** How a Parameter or Encoding Object departs from the defaults of its place. */
export function readSerialization({ warn }: Description, node: Node, place: ParameterPlace['in']): Serialization {
  const { style: written, explode: writtenExplode, allowReserved } = node.value
  const usual = STYLES[place][0]
  let style = (written ?? usual) as Style
  let explode =
    writtenExplode === undefined || writtenExplode === null
      ? style === 'form' || style === 'cookie'
      : isTrue(writtenExplode)
  if (!STYLES[place].includes(style)) {
    if (style !== 'form' && style !== 'simple')
      throw invalid(`"${textOf(written)}" is not a style for a ${place} parameter.`, node)
    warn('style-misplaced', `"${style}" is not a style for a ${place} parameter, and is read as "${usual}".`, node)
    explode &&= writtenExplode !== undefined
    style = usual as Style
  }
  const serialization: Serialization = {}
  if (style !== usual) serialization.style = style
  if (explode !== (style === 'form' || style === 'cookie')) serialization.explode = explode
  if (place === 'query' && isTrue(allowReserved)) serialization.allowReserved = true
  return serialization
}
