# Installs Node 24 beside the machine's own Node, and names it in ONRECORD_TEST_NODE24.
node24="${XDG_CACHE_HOME:-$HOME/.cache}/onrecord/node24"
[ -x "$node24/bin/node" ] || micromamba create -y -q -p "$node24" -c conda-forge 'nodejs=24'
export ONRECORD_TEST_NODE24="$node24/bin/node"
