import { byId } from './dom.js'

/** Makes a `tablist` work by pointer and by arrow keys. Each tab names its panel in `aria-controls`. */
export function setUpTabs(list: HTMLElement): void {
  const tabs = [...list.querySelectorAll('button')]
  const select = (chosen: HTMLElement): void => {
    for (const tab of tabs) {
      tab.ariaSelected = String(tab === chosen)
      tab.tabIndex = tab === chosen ? 0 : -1
      byId(tab.getAttribute('aria-controls') as string).hidden = tab !== chosen
    }
  }
  tabs.forEach((tab, index) => {
    const targets: Record<string, number> = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: -1 }
    tab.addEventListener('click', () => select(tab))
    tab.addEventListener('keydown', (event) => {
      const target = targets[event.key]
      if (target === undefined) return
      event.preventDefault()
      const next = tabs.at(target % tabs.length)
      next?.focus()
      next?.click()
    })
  })
  select(tabs[0] as HTMLElement)
}
