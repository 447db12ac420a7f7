// What Gitea's users and clients send, in an order that works on a new Gitea with the users `root` and `alice`.
import { loadClient } from './proxy-support.js'

const REPO = '/repos/acme/shop'
const base64 = (text) => Buffer.from(text).toString('base64')
const EVERY_BYTE = Uint8Array.from({ length: 256 }, (_, byte) => byte)

function upload(name, content, type) {
  const form = new FormData()
  form.set('attachment', new Blob([content], { type }), name)
  return form
}

/** Makes every call against `origin`. `settle` waits for the work that Gitea does in the background. */
export async function makeGiteaCalls(origin, token, settle) {
  async function call(line, body?, headers = {}) {
    const [method, path] = line.split(' ')
    const isJson = body?.constructor === Object
    const response = await fetch(new URL(path.startsWith('/') ? `/api/v1${path}` : path, origin), {
      method,
      headers: { authorization: `token ${token}`, ...(isJson && { 'content-type': 'application/json' }), ...headers },
      body: isJson ? JSON.stringify(body) : body,
    })
    const text = await response.text()
    const link = response.headers.get('link') ?? ''
    const json = text && response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined
    return { json, next: /<([^>]+)>; rel="next"/.exec(link)?.[1] }
  }
  async function get(...paths) {
    for (const path of paths) await call(`GET ${path}`)
  }
  async function getPages(path) {
    for (let next = path; next; ) ({ next } = await call(`GET ${next}`))
  }
  for (const calls of [organisations, files, refs, issues, pulls, releases, wikis, hooks, searches, markdown])
    await calls({ call, get, getPages, settle })
  await withGiteaJs(origin, token, settle)
}

async function organisations({ call, get }) {
  await get('/version', '/user', '/users/alice', '/settings/api', '/licenses/MIT', '/gitignore/templates/Node')
  await call('POST /orgs', { username: 'acme', full_name: 'Acme & Söhne', visibility: 'public' })
  await call('PATCH /orgs/acme', { description: 'Anvils', website: '', location: '' })
  const team = { name: 'coders', permission: 'write', units: ['repo.code', 'repo.issues', 'repo.pulls'] }
  const { id } = (await call('POST /orgs/acme/teams', team)).json
  await call(`PUT /teams/${id}/members/alice`)
  await call('POST /orgs/acme/repos', { name: 'shop', auto_init: true, default_branch: 'main', readme: 'Default' })
  await call(`PUT /teams/${id}/repos/acme/shop`)
  await call(`PATCH ${REPO}`, { description: 'The shop', has_wiki: true, website: 'https://shop.example.test' })
  await call(`PUT ${REPO}/topics`, { topics: ['shop', 'node-js'] })
  await call(`PUT ${REPO}/collaborators/alice`, { permission: 'write' })
  await call('PUT /user/starred/acme/shop')
  await call('POST /orgs/acme/labels', { name: 'org/wide', color: '#00aabb' })
  await call(`POST ${REPO}/actions/variables/REGION`, { value: 'north' })
  await call(`PUT ${REPO}/actions/secrets/DEPLOY_KEY`, { data: 'not a real key' })
  await get('/orgs/acme', '/orgs/acme/members', '/orgs/acme/members/alice', '/orgs/acme/teams', '/user/orgs')
  await get(REPO, `${REPO}/`, '/repositories/1', '/orgs/acme/repos?page=1&limit=50', `${REPO}/topics`)
  await get(`${REPO}/collaborators/alice/permission`, `${REPO}/actions/variables`, '/user/starred/acme/shop')
}

async function files({ call, get }) {
  const create = (path, text) => call(`POST ${REPO}/contents/${path}`, { content: base64(text), message: 'Add a file' })
  const { content } = (await create('src/app/main.js', 'start()\n')).json
  await create('docs/user%20guide/caf%C3%A9.md', '# Café\n')
  await create('.gitea/CODEOWNERS.txt', '* @alice\n')
  await create('assets/logo.bin', EVERY_BYTE)
  const { json: old } = await create('config/old.json', '{"port": 80}\n')
  await call(`PUT ${REPO}/contents/src/app/main.js`, {
    content: base64('start(1)\n'),
    sha: content.sha,
    branch: 'main',
  })
  await call(`DELETE ${REPO}/contents/config/old.json`, { sha: old.content.sha, message: 'Drop it' })
  const changes = ['lib/a.js', 'lib/c++/b.cc'].map((path) => ({ operation: 'create', path, content: base64(path) }))
  await call(`POST ${REPO}/contents`, { files: changes, author: { name: 'Alice', email: 'alice@example.test' } })
  await get(`${REPO}/contents`, `${REPO}/contents/`, `${REPO}/contents/?ref=`, `${REPO}/contents/src`)
  await get(`${REPO}/contents/src/app/`, `${REPO}/contents/src/app/main.js`, `${REPO}/contents/src%2Fapp%2Fmain.js`)
  await get(`${REPO}/contents/docs/user%20guide/caf%C3%A9.md?ref=main`, `${REPO}/contents/lib/c++/b.cc`)
  await get(`${REPO}/contents-ext/src/app?includes=file_content,lfs_metadata`, `${REPO}/git/blobs/${content.sha}`)
  await get(`${REPO}/raw/README.md`, `${REPO}/raw/src/app/main.js?ref=main`, `${REPO}/raw/main/src/app/main.js`)
  await get(`${REPO}/raw/assets/logo.bin`, `${REPO}/media/assets/logo.bin`, `${REPO}/raw/.gitea/CODEOWNERS.txt`)
  await call(`GET ${REPO}/raw/assets/logo.bin`, undefined, { range: 'bytes=16-31' })
  await get(`${REPO}/git/trees/main`, `${REPO}/git/trees/main?recursive=1`, `${REPO}/git/trees/main?recursive=true`)
}

async function refs({ call, get, getPages, settle }) {
  await call(`POST ${REPO}/branches`, { new_branch_name: 'feature/cart', old_branch_name: 'main' })
  await call(`POST ${REPO}/branches`, { new_branch_name: 'fix/ui/typo', old_ref_name: 'main' })
  const change = { content: base64('cart()\n'), branch: 'feature/cart', message: 'Add a cart' }
  const { sha } = (await call(`POST ${REPO}/contents/src/cart.js`, change)).json.commit
  await call(`POST ${REPO}/tags`, { tag_name: 'v1.0.0', target: 'main', message: 'First' })
  await call(`POST ${REPO}/tags`, { tag_name: 'shop/v1.1.0', target: 'feature/cart' })
  await call(`POST ${REPO}/statuses/${sha}`, { state: 'success', context: 'ci/test', target_url: '', description: '' })
  await call(`POST ${REPO}/branch_protections`, { rule_name: 'release/*', required_approvals: 1, enable_push: false })
  await settle()
  await get(`${REPO}/branches/main`, `${REPO}/branches/feature/cart`, `${REPO}/branches/feature%2Fcart`)
  await get(`${REPO}/tags/v1.0.0`, `${REPO}/tags/shop/v1.1.0`, `${REPO}/branch_protections/release%2F*`)
  await get(`${REPO}/git/refs`, `${REPO}/git/refs/heads/feature/cart`, `${REPO}/git/refs/tags`)
  await get(`${REPO}/git/commits/${sha}`, `${REPO}/git/commits/${sha}.diff`, `${REPO}/git/commits/v1.0.0`)
  await get(`${REPO}/commits?sha=feature/cart&path=src/cart.js&stat=false`, `${REPO}/commits/${sha}/status`)
  await get(`${REPO}/commits/feature%2Fcart/statuses`, `${REPO}/contents/src/cart.js?ref=feature/cart`)
  await get(`${REPO}/compare/v1.0.0...main`, `${REPO}/compare/main...feature/cart`)
  await get(`${REPO}/archive/main.zip`, `${REPO}/archive/v1.0.0.tar.gz`, `${REPO}/archive/feature/cart.tar.gz`)
  await getPages(`${REPO}/commits?limit=4`)
  await call(`DELETE ${REPO}/branches/fix/ui/typo`)
  await call(`DELETE ${REPO}/tags/shop/v1.1.0`)
}

async function issues({ call, get, getPages }) {
  const bug = (await call(`POST ${REPO}/labels`, { name: 'kind/bug', color: '#ee0701', exclusive: true })).json.id
  const help = (await call(`POST ${REPO}/labels`, { name: 'help wanted', color: '00aabb' })).json.id
  await call(`PATCH ${REPO}/labels/${help}`, { name: null, color: null, description: 'Anyone may' })
  await call(`POST ${REPO}/milestones`, { title: 'v1.0', due_on: '2099-01-01T00:00:00Z' })
  const unset = { ref: '', assignees: null, due_date: null, milestone: 0, labels: null, closed: false }
  await call(`POST ${REPO}/issues`, { ...unset, title: 'The cart is empty', body: '' })
  await call(`POST ${REPO}/issues`, { title: 'Prices in € 💶', body: '<b>a</b>\r\n', labels: [bug], milestone: 1 })
  await call(`POST ${REPO}/issues`, { title: 'Slow search', assignees: ['alice'] })
  await call(`PATCH ${REPO}/issues/1`, { title: '', body: null, assignees: null, milestone: null, state: 'closed' })
  await call(`POST ${REPO}/issues/3/labels`, { labels: [bug] })
  await call(`PUT ${REPO}/issues/3/labels`, { labels: ['help wanted', 'kind/bug'] })
  await call(`DELETE ${REPO}/issues/3/labels/${help}`)
  const { id } = (await call(`POST ${REPO}/issues/2/comments`, { body: 'Seen in `src/cart.js` too' })).json
  await call(`PATCH ${REPO}/issues/comments/${id}`, { body: 'Seen twice' })
  await call(`POST ${REPO}/issues/comments/${id}/reactions`, { content: '+1' })
  await call(`DELETE ${REPO}/issues/comments/${id}/reactions`, { content: '+1' })
  await call(`POST ${REPO}/issues/2/assets?name=trace.log`, upload('trace.log', 'at cart()\n', 'text/plain'))
  await call(`POST ${REPO}/issues/2/times`, { time: 600 })
  await call(`POST ${REPO}/issues/2/deadline`, { due_date: '2099-02-01T00:00:00+01:00' })
  await call(`POST ${REPO}/issues/2/dependencies`, { owner: 'acme', repo: 'shop', index: 3 })
  await call(`POST ${REPO}/issues/2/pin`)
  await get(`${REPO}/issues/2`, `${REPO}/issues/pinned`, `${REPO}/issues/2/comments`, `${REPO}/issues/2/assets`)
  await get(`${REPO}/issues?state=open&type=`, `${REPO}/issues?state=all&labels=kind/bug,help+wanted&milestones=v1.0`)
  await get(`${REPO}/issues?limit=0&page=1&type=`)
  await get(`${REPO}/issues?since=2020-01-01T00:00:00Z&assigned_by=alice`, `${REPO}/issues/comments?page=1`)
  await get(`${REPO}/labels`, `${REPO}/milestones?state=all`, `${REPO}/milestones/v1.0`, `${REPO}/issues/2/timeline`)
  await getPages(`${REPO}/issues?state=all&limit=1`)
  await call(`DELETE ${REPO}/issues/comments/${id}`)
}

async function pulls({ call, get, settle }) {
  const unset = { assignee: '', assignees: null, milestone: 0, labels: null, due_date: null }
  const { number } = (await call(`POST ${REPO}/pulls`, { ...unset, head: 'feature/cart', base: 'main', title: 'A' }))
    .json
  const pull = `${REPO}/pulls/${number}`
  await settle()
  await call(`PATCH ${pull}`, { title: 'Add a cart', body: 'For #1' })
  await call(`POST ${pull}/requested_reviewers`, { reviewers: ['alice'], team_reviewers: null })
  const comments = [{ path: 'src/cart.js', body: 'Why?', new_position: 1, old_position: 0 }]
  const { id } = (await call(`POST ${pull}/reviews`, { event: 'COMMENT', body: 'One question', comments })).json
  await settle()
  await get(pull, `${pull}.diff`, `${pull}.patch?binary=true`, `${pull}/files`, `${pull}/commits`)
  await get(`${pull}/reviews/${id}/comments`, `${REPO}/pulls?state=open&sort=recentupdate`)
  await get(`${REPO}/pulls/main/feature/cart`)
  await call(`POST ${pull}/merge`, { Do: 'squash', MergeTitleField: 'Add a cart', delete_branch_after_merge: false })
  await settle()
  await get(`${pull}/merge`)
}

async function releases({ call, get }) {
  const { id } = (await call(`POST ${REPO}/releases`, { tag_name: 'v1.0.0', name: 'One', draft: false })).json
  const assets = `${REPO}/releases/${id}/assets`
  await call(`POST ${assets}?name=shop.zip`, upload('shop.zip', EVERY_BYTE, 'application/zip'))
  await call(`POST ${assets}`, upload('notes.txt', 'Notes\n', 'text/plain'))
  const { json } = await call(`POST ${assets}?name=raw.gz`, EVERY_BYTE, { 'content-type': 'application/octet-stream' })
  await call(`PATCH ${assets}/${json.id}`, { name: 'shop.gz' })
  await call(`PATCH ${REPO}/releases/${id}`, { body: 'With a cart', draft: null, prerelease: null })
  await get(`${REPO}/releases/latest`, `${REPO}/releases/tags/v1.0.0`, `${REPO}/releases?draft=false`, assets)
  await call(`DELETE ${assets}/${json.id}`)
  await call(`POST ${REPO}/releases`, { tag_name: 'shop/v2.0.0', target_commitish: 'main', prerelease: true })
  await get(`${REPO}/releases/tags/shop%2Fv2.0.0`)
}

async function wikis({ call, get }) {
  await call(`POST ${REPO}/wiki/new`, { title: 'Home', content_base64: base64('Welcome') })
  const page = { title: 'How to/Get started', content_base64: base64('Steps'), message: '' }
  const { sub_url: name } = (await call(`POST ${REPO}/wiki/new`, page)).json
  await call(`PATCH ${REPO}/wiki/page/Home`, { title: 'Home', content_base64: base64('Welcome!') })
  await get(`${REPO}/wiki/pages`, `${REPO}/wiki/page/Home`, `${REPO}/wiki/page/${name}`, `${REPO}/wiki/revisions/Home`)
  await call(`DELETE ${REPO}/wiki/page/${name}`)
}

async function hooks({ call, get }) {
  const config = { url: 'https://hooks.example.test/shop', content_type: 'json', secret: 'shared' }
  const hook = { type: 'gitea', config, events: ['push'], active: false }
  const { id } = (await call(`POST ${REPO}/hooks`, { ...hook, authorization_header: 'Bearer for-the-hook' })).json
  await get(`${REPO}/hooks`, `${REPO}/hooks/${id}`)
  await call(`PATCH ${REPO}/hooks/${id}`, {
    config: null,
    events: ['release'],
    branch_filter: 'release/*',
    active: null,
  })
  await call('POST /orgs/acme/hooks', hook)
  await call(`DELETE ${REPO}/hooks/${id}`)
}

async function searches({ get, getPages, settle }) {
  await settle()
  await get('/repos/search?q=shop&topic=true&sort=alpha&order=asc', '/repos/search?q=&uid=0&private=true')
  await get('/repos/issues/search?q=search&type=issues&state=all', '/topics/search?q=node')
  await get(
    '/users/search?q=ali',
    '/orgs/acme/teams/search?q=cod',
    '/notifications?status-types=unread&status-types=pinned',
  )
  await get('/admin/users?page=1&limit=10', '/packages/acme', `${REPO}/languages`)
  await getPages('/users/search?limit=1')
}

async function markdown({ call }) {
  await call('POST /markdown', { Text: '# Hi #1', Mode: 'gfm', Context: 'acme/shop' })
  await call('POST /markdown', { text: '*small* letters', mode: 'markdown' })
  await call('POST /markdown/raw', '**bold** é', { 'content-type': 'text/plain' })
  await call('POST /markup', { Text: '- a', Mode: 'file', FilePath: 'docs/list.md' })
}

async function withGiteaJs(origin, token, settle) {
  const { repos, user, orgs } = (await loadClient('gitea-js')).giteaApi(origin, { token })
  const at = ['root', 'notes']
  await user.createCurrentUserRepo({ name: 'notes', auto_init: true, private: true })
  await repos.repoCreateFile(...at, 'daily/monday.md', { content: base64('Rain'), new_branch: 'draft/week-1' })
  await settle()
  await repos.repoGetContents(...at, 'daily/monday.md', { ref: 'draft/week-1' })
  await repos.repoGetContentsList(...at)
  await repos.repoGetBranch(...at, 'draft/week-1')
  await repos.getTree(...at, 'main', { recursive: true })
  await repos.issueCreateIssue(...at, { title: 'Buy milk' })
  await repos.issueCreateComment(...at, 1, { body: 'Oat' })
  await repos.issueListIssues(...at, { state: 'all', type: 'issues', page: 1 })
  await repos.issueCreateIssueAttachment(...at, 1, { attachment: new File(['milk'], 'list.txt') }, { name: 'list.txt' })
  await repos.createFork(...at, { organization: 'acme', name: 'notes-fork' })
  await orgs.orgListTeams('acme')
  await repos.repoDelete('acme', 'notes-fork')
}
