# shellcheck shell=sh
# Installs the browser that the viewer's tests drive. Sourced by .ci/run, as root.
if ! command -v chromium >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation >/dev/null
fi
# With this set, the tests fail where they would otherwise skip.
export CHROMIUM_PATH=/usr/bin/chromium
