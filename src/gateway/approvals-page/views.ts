// The pages. They have no script.
import { counted } from '../../base/text.js'
import { REDACTED } from '../../policy/secrets/mask.js'
import { type Approver, isOwnCall } from '../approvals/approvers.js'
import type { HeldEntry, Listing } from '../approvals/held-calls.js'
import { warningOf } from '../approvals/shown.js'
import { Html, html, shown, shownValue } from './html.js'
import type { Site, Visitor } from './site.js'
import { STYLE } from './style.js'

export const LONGEST_REASON = 300

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 28 28'%3E%3Ccircle cx='14' cy='14' r='13' fill='%230b6e66'/%3E%3C/svg%3E"

const STATES: Record<HeldEntry['state'], [label: string, tone: string]> = {
  waiting: ['Waiting', 'warn'],
  approved: ['Approved', 'good'],
  used: ['Approved and used', 'good'],
  declined: ['Declined', 'bad'],
  expired: ['Expired', 'plain'],
}
const EFFECT_TONES: Record<string, string> = { reads: 'plain', writes: 'info', destroys: 'bad' }

function layout({ base }: Site, title: string, content: Html, visitor?: Visitor): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Toolseal</title>
<link rel="icon" href="${ICON}">
<style>${new Html(STYLE)}</style>
</head>
<body>
<header>
  <a class="brand" href="${base}/">
    <svg viewBox="0 0 28 28" aria-hidden="true"><circle cx="14" cy="14" r="11" pathLength="12"/><path d="m9 14.4 3.4 3.4 6.6-7.2"/></svg>
    Toolseal <span>approvals</span>
  </a>
  ${visitor && form(`${base}/sign-out`, visitor, html`${shown(visitor.name)} <button class="link">Sign out</button>`)}
</header>
<main>${content}</main>
</body>
</html>`
}

function form(action: string, { formToken }: Visitor, content: Html): Html {
  return html`<form method="post" action="${action}"><input type="hidden" name="token" value="${formToken}">${content}</form>`
}

export function listPage(site: Site, visitor: Visitor, { waiting, decided, unlisted, damaged }: Listing): Html {
  const section = (heading: string, entries: HeldEntry[], ifEmpty: string): Html => html`<section>
  <h2>${heading} <span class="count">${entries.length}</span></h2>
  ${entries.length > 0 ? html`<ul class="card calls">${entries.map((entry) => row(site, entry))}</ul>` : html`<p class="card empty">${ifEmpty}</p>`}
</section>`
  const content = html`<h1 class="unseen">Held calls</h1>
${damaged.length > 0 && html`<p class="callout bad">Not listed: the calls in ${counted(damaged.length, 'damaged record')}. None of them can pass. The gateway's standard error says what to delete.</p>`}
${section('Waiting', waiting, 'No call waits for you.')}
${unlisted > 0 && html`<p class="callout warn">Not listed: ${counted(unlisted, 'older waiting call')}. A call's link still opens it.</p>`}
${section('Decided', decided, 'Nothing was decided in the last week.')}`
  return layout(site, waiting.length > 0 ? `${waiting.length} waiting` : 'Approvals', content, visitor)
}

function row({ base }: Site, { id, state, call, heldAt, decided }: HeldEntry): Html {
  const [label, tone] = STATES[state]
  return html`<li><a href="${base}/calls/${id}">
  <b>${shown(call.summary)}</b> <span class="badge ${tone}">${label}</span>
  <code>${shown(call.request)}</code>
  <span class="muted">${shown(call.caller)} on ${shown(call.apiTitle)}, ${when(heldAt)}${decided && html` · decided by ${shown(decided.by)}`}</span>
</a></li>`
}

export function callPage(site: Site, visitor: Visitor, entry: HeldEntry): Html {
  const { call, state, heldAt } = entry
  const [label, tone] = STATES[state]
  const others = call.aliases.slice(1).map((alias, index) => [index > 0 && ', ', shown(alias)])
  const warning = warningOf(call)
  const hasSecrets = JSON.stringify([call.arguments, call.carried]).includes(REDACTED)
  const content = html`<a class="back" href="${site.base}/">← All calls</a>
<article class="card">
  <section>
    <div class="heading"><h1>${shown(call.summary)}</h1> <span class="badge ${tone}">${label}</span></div>
    <p><code class="request">${shown(call.request)}</code></p>
    ${state !== 'waiting' && outcome(entry)}
    <dl class="facts">
      <dt>Who asks</dt>
      <dd><b>${shown(call.caller)}</b>${call.role && html` as ${shown(call.role)}`}, ${when(heldAt)}
        ${others.length > 0 && html`<p class="muted">Its token also names ${others}</p>`}</dd>
      <dt>Operation</dt>
      <dd><code>${call.tool}</code> <span class="badge ${EFFECT_TONES[call.effect]}">${call.effect}</span>
        ${call.description && html`<p class="muted">${shown(call.description)}</p>`}</dd>
      <dt>API</dt>
      <dd>${shown(call.apiTitle)} <code class="muted">${shown(call.server)}</code></dd>
      <dt>Why it is held</dt>
      <dd>${shown(call.why.join(' '))}</dd>
    </dl>
  </section>
  <section>
    <h2>Values</h2>
    ${Object.keys(call.arguments).length > 0 ? shownValue(call.arguments) : html`<p class="muted">The call has none.</p>`}
    ${call.carried && html`<h2>Sent with them</h2>${shownValue(call.carried)}`}
    ${warning && state === 'waiting' && html`<p class="callout warn">${warning}</p>`}
    ${hasSecrets && html`<p class="muted">Secrets are not kept. An approval holds only for the very ones that were sent.</p>`}
  </section>
  ${(state === 'waiting' || state === 'approved') && actions(site, visitor, entry)}
</article>`
  return layout(site, `${label}: ${call.tool}`, content, visitor)
}

function outcome({ state, decided, expiresAt }: HeldEntry): Html {
  const verb = state === 'declined' ? 'Declined' : 'Approved'
  const rest = {
    waiting: '',
    approved: html`The caller can now repeat the call, once. The approval expires ${when(expiresAt)}.`,
    used: 'The caller has used the approval.',
    declined: decided?.reason ? html`The caller is told: ${shown(decided.reason)}` : 'No reason was given.',
    expired: decided ? 'The caller did not come back in time.' : 'Nobody decided in time.',
  }[state]
  return html`<p class="callout ${STATES[state][1]}" role="status">${decided && html`<b>${verb} by ${shown(decided.by)}</b>, ${when(decided.at)}.`} ${rest}</p>`
}

/** Two forms, so that Enter in the reason's field declines. */
function actions({ base }: Site, visitor: Visitor, { id, state, call, expiresAt }: HeldEntry): Html {
  const approve = isOwnCall(visitor, call.aliases)
    ? html`<p class="callout warn">This call is your own, or is made for you. Someone else must approve it.</p>`
    : form(`${base}/calls/${id}/approve`, visitor, html`<button class="primary">Approve</button>`)
  const decline = html`<input name="reason" maxlength="${LONGEST_REASON}" autocomplete="off" aria-label="Reason to decline" placeholder="Reason, for the caller">
<button class="decline">${state === 'waiting' ? 'Decline' : 'Take back'}</button>`
  return html`<section class="decision">
  <div class="actions">${state === 'waiting' && approve}${form(`${base}/calls/${id}/decline`, visitor, decline)}</div>
  ${state === 'waiting' && html`<p class="muted">An approval lets this very request pass once. It does not cover the state behind it, which may change until then. The call expires ${when(expiresAt)}.</p>`}
</section>`
}

export function signInPage(site: Site, next: string): Html {
  const { url, provider, keys } = site
  const content = html`<h1>Sign in to decide</h1>
${provider && html`<a class="button primary" href="${url}/sign-in/provider?next=${next}">Sign in with your account</a>`}
${keys.length > 0 && html`<p class="muted">With an approver's key, this prints a link that signs you in:</p><code class="request">toolseal approvals link --url ${url} --key YOUR.key</code>`}`
  return notice(site, 'Sign in', content)
}

export function invitedPage(site: Site, { name }: Approver, code: string, next: string): Html {
  const content = html`<h1>Sign in as ${shown(name)}</h1>
<p class="muted">This link works once.</p>
<form method="post" action="${site.base}/sign-in">
  <input type="hidden" name="code" value="${code}"><input type="hidden" name="next" value="${next}">
  <button class="primary" autofocus>Sign in</button>
</form>`
  return notice(site, 'Sign in', content)
}

export function errorPage(site: Site, message: string): Html {
  const pieces = message
    .split('`')
    .map((piece, index) => (index % 2 ? html`<code>${shown(piece)}</code>` : shown(piece)))
  const content = html`<h1>That did not work</h1><p>${pieces}</p><a class="button" href="${site.url}/">All calls</a>`
  return notice(site, 'That did not work', content)
}

function notice(site: Site, title: string, content: Html): Html {
  return layout(site, title, html`<div class="card notice">${content}</div>`)
}

/** The server does not know the reader's time zone. */
function when(time: number): Html {
  const minutes = Math.round(Math.abs(time - Date.now()) / 60_000)
  const [size, unit] = minutes < 90 ? [1, 'minute'] : minutes < 2880 ? [60, 'hour'] : [1440, 'day']
  const span = minutes === 0 ? 'a moment' : counted(Math.round(minutes / size), unit)
  const exact = new Date(time).toISOString()
  return html`<time datetime="${exact}" title="${exact}">${time > Date.now() ? `in ${span}` : `${span} ago`}</time>`
}
