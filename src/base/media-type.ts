/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType: string): string {
  return (mediaType.split(';', 1)[0] as string).trim().toLowerCase()
}

/** The build chooses a manifest's encodings by this test, so a change to it changes manifests. */
export function isJsonType(mediaType: string): boolean {
  return /[/+]json$|^application\/x-(amz-)?json/.test(essenceOf(mediaType))
}

export function isFormType(mediaType = ''): boolean {
  return /^(application\/x-www-form-urlencoded|multipart\/form-data)$/.test(essenceOf(mediaType))
}

const PARAMETER = /[ \t]*;[ \t]*(?:([\w!#$%&'*+.^`|~-]+)=(?:"([^"\\]*)"|([^\s;",\\]+)))?/y

/** The parameters of a header such as `Content-Type`. Nothing if they are malformed or repeated, as parsers then differ. */
export function parametersOf(header: string): Map<string, string> | undefined {
  const parameters = new Map<string, string>()
  const text = header.trim()
  for (let position = text.indexOf(';'); position !== -1 && position < text.length; position = PARAMETER.lastIndex) {
    PARAMETER.lastIndex = position
    const [whole, name, quoted, bare] = PARAMETER.exec(text) ?? []
    if (whole === undefined || parameters.has(name?.toLowerCase() ?? '')) return undefined
    if (name) parameters.set(name.toLowerCase(), quoted ?? bare ?? '')
  }
  return parameters
}

/** Whether text under this `Content-Type` means to a backend what it means as UTF-8. */
export function isUtf8(contentType: string): boolean {
  const parameters = parametersOf(contentType)
  return parameters !== undefined && /^(utf-?8|us-ascii)$/i.test(parameters.get('charset') ?? 'utf-8')
}

export function isYamlType(mediaType: string): boolean {
  return /[/+-]yaml$/.test(essenceOf(mediaType))
}
