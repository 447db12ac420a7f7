#!/bin/sh
# Usage: deploy-gate.sh MANIFEST TRUST_DIR API_ID SERIAL_FILE && your-deploy-step
#
# Passes only a manifest that a trusted key sealed, for this API, unexpired, and no older than the last that passed.
# TRUST_DIR and SERIAL_FILE belong to the deploy host: keys that came with the manifest would prove nothing.
# Start with `echo 0 >SERIAL_FILE`. A missing file fails, so that losing it cannot allow a rollback.
# Copy node_modules/toolseal/dist/toolseal-verify.cjs beside this script. The host then needs only Node.
set -eu

last=$(cat "$4")
verified=$(node "$(dirname "$0")/toolseal-verify.cjs" "$1" --trust "$2" --api "$3" --min-serial "$last" --json)
serial=$(node -p 'String(JSON.parse(process.argv[1]).serial)' "$verified")
# Unlike node, the shell fails when the disk is full.
echo "$serial" >"$4.new"
mv "$4.new" "$4"
echo "$1 may be deployed."
