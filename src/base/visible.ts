const UNSEEN = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu

/** Writes control, invisible and direction-changing characters as `\u{…}`, so outside text stays one line of text. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`)
}

/** JSON for a terminal: the same value, with what a terminal would obey or hide written as escapes. */
export function visibleJson(value: unknown, indent?: number): string {
  const escapeUnit = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`
  return JSON.stringify(value, null, indent).replace(/[\u007f-\uffff]+/g, (run) =>
    run.replace(UNSEEN, (character) => character.split('').map(escapeUnit).join('')),
  )
}

/** A command for a person to paste into a shell, in which each word stays one word. */
export function shellCommand(...words: string[]): string {
  return words.map((word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ')
}
