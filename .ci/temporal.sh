# shellcheck shell=sh
# Installs Temporal's development server and PostgreSQL. Sourced by .ci/run, as root.
# The tests start their own instances of both, on free loopback ports, and stop them.
temporal_cli="${XDG_CACHE_HOME:-$HOME/.cache}/onrecord/temporal"
[ -x "$temporal_cli/bin/temporal" ] || micromamba create -y -q -p "$temporal_cli" -c conda-forge temporalio-cli
if ! ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql >/dev/null
fi
# With these set, the tests fail where they would otherwise skip.
export ONRECORD_TEST_TEMPORAL="$temporal_cli/bin/temporal"
ONRECORD_TEST_POSTGRES_BIN="$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)"
export ONRECORD_TEST_POSTGRES_BIN
