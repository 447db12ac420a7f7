// What names and prose say of secrets. The patterns read lower-case words with a space between them, as `spaced` gives.
import { PASSWORDS, PLAIN_KEYS, PLAIN_TOKENS } from '../../manifest/secret-names.js'
import { wordsOf } from '../governance/verbs.js'

export const spaced = (text: string): string => wordsOf(text).join(' ')

/** Joins alternatives that are written apart by commas. */
export const anyOf = (list: string): string => `(?:${list.trim().replace(/,\s*/g, '|')})`

const KEYS = anyOf(`${PLAIN_KEYS}, priv, access, master, admin, auth, authentication, authorization, recovery,
  encryption, decryption, symmetric, hmac, aes, shared, licen[cs]e, activation, unlock, stream, write, ingest(?:ion)?,
  sas, integrity, encrypted, wrapped, wrapping, mac, wep, wpa, ssl, tls, webhook,
  signer, pairing, provisioning, enroll?ment, deployment, security, unseal, bypass, drm, cipher, instrumentation`)
const TOKENS = anyOf(`${PLAIN_TOKENS}, oauth, oidc, id, identity, security, federation, registration, enroll?ment,
  personal, login, runners?, agent, deploy, bot, join, invite, invitation, reset, webhook, admin`)

/** A secret as the thing itself, in the singular. */
export const SECRETS = anyOf(`${PASSWORDS}, passcode, secret, credential, kube ?config, connection ?string, mnemonic,
  (?:seed|recovery) phrase, (?:recovery|backup|access|bypass|unlock|activation|pairing|reset) code, ${KEYS} ?key, ${TOKENS} ?token,
  (?:credit ?)?cards? ?(?:number|pan|pin), cv[cv], card (?:security|verification) (?:code|value)`)

/** Services whose customers hold a secret key, which an integration's settings then call `mailgun_key`. */
export const SERVICES =
  anyOf(`aws, azure, gcp, gcs, sqs, sns, ses, cloudflare, heroku, firebase, fcm, gcm, apns?, onesignal,
  pushover, twilio, nexmo, vonage, plivo, send ?grid, mail ?gun, mail ?chimp, mandrill, postmark, spark ?post, pager ?duty,
  ops ?genie, victor ?ops, data ?dog, new ?relic, splunk, hub ?spot, zendesk, slack, open ?ai, anthropic, akismet, tmdb`)

/** Marks a place in a list. Masking one would end the paging. */
export const PAGE_TOKEN = new RegExp(
  `\\b${anyOf(`next, prev, previous, page, paging, pagination, continuation, continue, cursor, marker, skip, scroll,
    offset, sync, delta, resume, resumption, start, starting, end, forward, backward`)} ?(?:\\w+ )?tokens?$`,
)

/** Tokens that order or repeat requests, and those that are counted, parsed or traded. */
export const HARMLESS_TOKEN = new RegExp(
  `\\b${anyOf(`idempotency, idempotence, request, change, update, lock, sequence, version, consistency, concurrency,
    creation, etag, dedup\\w*, correlation, trace, tracking, attribution, max, min, total, input, output, prompt, completion,
    text, word, search, query, syntax, design, base, quote, native, reward, staking, fungible, block, chunk, object,
    unique, response, separator, referral, erc, nft, crypto, by`)} ?tokens?$`,
)

/** Where a bare "token" is a coin or a piece of text. */
export const OTHER_TOKENS = new RegExp(
  `\\b${anyOf(`erc, nft, blockchain, chain, crypto ?currenc(?:y|ie), crypto, coin, defi, dex, swap, mint, liquidity,
    ethereum, solana, testnet, mainnet, airdrop, symbol, decimal, contract address, market cap,
    tokeni[sz]er, lemma, sentence, logprob, syntax`)}s?\\b`,
)

/** Where a bare "key" is a public one. */
export const PUBLIC_KEYS = /\b(?:public|publishable|ssh|gpg|pgp|deploy|jwks?|json web|kty|fingerprint|dkim|dnssec)\b/

/** Prose that says what a doubtful token or key is for. */
export const AUTHENTICATES = new RegExp(
  `\\b(?:authenticat(?:e|es|ing|ion)|authoriz(?:e|ation) (?:header|requests?)|bearer|keep (?:it|this)|${SECRETS}s?)\\b`,
)
