# shellcheck shell=sh
# Installs the browser that the viewer's tests drive. Sourced by .ci/run, as root.
# Without a font that has emoji, the test of a long string of them could not fail.
if ! command -v chromium >/dev/null || [ ! -e /usr/share/fonts/truetype/noto/NotoColorEmoji.ttf ]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    chromium fonts-liberation fonts-noto-color-emoji >/dev/null
fi
# With this set, the tests fail where they would otherwise skip.
export CHROMIUM_PATH=/usr/bin/chromium
