const setOf = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/))

/**
 * How far a word can be trusted to be a changing verb. A `plain` one is hardly ever a noun. A `usual` one sometimes is
 * (`StopPoint`, `UpdateLocations`), a `doubtful` one often (`deploy_keys`), and a `rare` one mostly (`releaseNotes`).
 */
export type WordKind = 'reading' | 'plain' | 'usual' | 'doubtful' | 'rare'

const WORDS: Record<WordKind, string> = {
  reading: `browse calculate can check compare count describe determine discover display download enumerate estimate
    exist export fetch filter find get has head indicate inspect is list look lookup needs obtain peek poll preview
    provide query read retrieve return search see should show simulate validate view watch`,
  plain: `abandon abort accept acknowledge activate add adjust advertise allocate amend append apply approve assign
    associate attach authorize cancel configure confirm consume create deactivate deallocate deauthorize decline
    decommission decrement deduct delete demote deny deprecate deprovision dequeue deregister destroy detach disable
    disarm disassociate disband disconnect dismiss dissociate downgrade enable enqueue enrol enroll erase escalate
    evict execute expire expunge extend finalize hide impersonate initialize initiate insert instantiate invalidate
    logoff logout migrate modify mute obliterate optout overwrite poweroff poweron promote prune publish purge
    reactivate reannounce reassign rebalance reboot rebuild recheck recreate redeem redeploy regenerate reimage
    reindex reinstall reissue reject remove rename renew reopen reorder replace reprocess requeue reschedule rescind
    resend resize restart restrict resync retract revert revoke rotate send shred signout snooze submit subscribe
    suspend synchronize teardown terminate truncate turnoff turnon undo unwatch upsert wipe withdraw`,
  usual: `cleanup clear del discard edit flush halt kill pause put reload rerun reset restore resume save set shutdown
    start stop toggle update`,
  doubtful: `ban bind buy change checkin clone close connect copy cordon decrease deploy dispatch drain drop duplicate
    empty failover freeze grant import increase increment install invite invoke join kick launch leave lock login make
    mark merge move notify optin override pay provision push recover refresh register repair reserve retry rollback
    run sell signin signup switch switchover sync trigger upgrade upload vacuum void write`,
  rare: `archive arm assume block book broadcast capture charge checkout claim commit compact complete debit deposit
    end exchange flag follow fork forward issue like link load monitor mount open order patch pin place pop post
    purchase receive record refund release reply scale schedule seal share sign star tag transfer trash vote`,
}

const KINDS = new Map<string, WordKind>()
for (const [kind, words] of Object.entries(WORDS)) {
  for (const word of setOf(words)) {
    KINDS.set(word, kind as WordKind)
    // `unlink` and `unstar` are verbs even where `link` and `star` are not.
    if (kind !== 'reading') KINDS.set(`un${word}`, 'plain')
    if (kind === 'plain') KINDS.set(`re${word}`, 'plain')
  }
}

export function kindOf(word: string | undefined): WordKind | undefined {
  return KINDS.get(word as string)
}

/** `rare` verbs that are verbs when they open a name and have an object, as in `blockUser` and `placeOrder`. */
export const ACTS_ON_OBJECT = setOf(
  'archive block book charge claim debit deposit follow issue pin place purchase refund trash transfer vote',
)

/** Pairs that are one word: a verb, as `shut down` is, or a noun that only starts like one, as `add on` is. */
export const COMPOUNDS = setOf(`
  addon addons checkin cleanup dropdown dropoff login logoff logout optin optout poweroff poweron rollback shutdown
  signin signout signup teardown turnoff turnon`)

/** Verbs that take something away for good. */
export const DESTROYING = setOf(`
  cleanup decommission del delete deprovision deregister destroy discard drop erase evict expunge kill obliterate prune
  purge remove revoke shred teardown terminate truncate uninstall unregister wipe`)

/** Prose uses these of readers too: "Create a PDF of the invoice", "Run a search". */
export const LOOSE_IN_PROSE = setOf('apply confirm create enable execute initiate invoke make run send submit')

/** What a word before them only qualifies, as in `importStatus` and `runHistory`. */
export const REPORT_NOUNS = setOf(`
  analytics count counts date dates detail details history info information list log logs metrics options overview
  progress report reports result results statistics stats status statuses summary time times types url`)

export const ARTICLES = setOf('a an the all one this your any another')

/** Words that show the one before to be a noun: "Updates for a device". */
export const LINKS = setOf('for of by in at on per from with is are')

/** Verbs that stay verbs even before a noun of reporting, as in `setStatus`. */
export const TAKES_ANY_OBJECT = setOf('clear put reset save set update')

/** Variant verbs that also name things, as in `listDelete`. */
export const READING_NOUNS = setOf('download estimate export filter list poll query search show view watch')
