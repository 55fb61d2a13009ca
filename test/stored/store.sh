#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Makes test/stored/VERSION: files as this release writes and ships them, which stored-test.cc has
# every later release open. Run it once for each release. A released folder is never changed.
set -euo pipefail

root=$(readlink -f "$(dirname "$0")/../..")
innet=$root/innet
store=$root/test/stored/$(<"$root/VERSION")
if [[ -e $store ]]; then
    echo "error: $store exists" >&2
    exit 2
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p kept/{summaries,profiles,opal,agents,jobs}

"$innet" run switchml --workers=2 --elements=64 --iterations=3 --loss=0.2 --out=kept/run
"$innet" sweep switchml --workers=2 --elements=64 --slots=1,2 --out=kept/sweep
"$innet" run p4 --hosts=2 --describe --out=kept/design
rm -rf kept/{run,sweep}/{report.html,plots} kept/sweep/runs/.lock

# A summary names every flag and the usual metrics of its scenario.
summarise() {
    "$innet" run "$@" --out="$1" --json >"kept/summaries/$1.json"
}
summarise collective --nodes=2 --bytes=64KiB
summarise controller --ports=4 --flows=10 --packets --large-bytes=100KB
summarise ddos --agents=1 --sources=4 --duration=30ms
summarise inference
summarise opal --requests=30
summarise p4 --hosts=2
summarise qtaccel --states=16 --samples=2000
summarise switchml --elements=64
summarise training --workload=googlenet --workers=2 --fidelity=fast

for profile in tofino nfp-6480 collector xcvu13p gt640 core-i5 dgx-h100; do
    sed -E 's/(^| +)#.*//; /^$/d' "$root/contrib/innet-ml/profiles/$profile.toml" \
        >"kept/profiles/$profile.toml"
done

"$innet" run opal --environment=mountain-car --out=car
cp car/{setup,tiling,policy}.json kept/opal
"$innet" run scratch/queue-agent.cc --site=host --out=queue
cp queue/policy.json kept/agents
"$innet" run ddos --agents=1 --sources=4 --duration=30ms --out=guard
cp guard/policy.json kept/agents/ddos.json

cat >kept/jobs/jobs.toml <<'END'
format = 1

[[job]]
workload = "googlenet"
on-nodes = "0-1"

[[job]]
workload = "googlenet"
start = "1ms"
on-nodes = [2, 3]
END

mv kept "$store"
