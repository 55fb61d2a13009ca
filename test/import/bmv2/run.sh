#!/usr/bin/env bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Usage: run.sh SIMPLE_SWITCH SIMPLE_SWITCH_CLI PROGRAM.json
# In the current folder: loads ./commands, feeds the pcap records in ./records to port 1, leaves
# what each port sent in pN_out.pcap, and prints the CPU seconds that the packets took.
set -euo pipefail

# simple_switch listens for Thrift on every address, so it runs in a network of its own or not at
# all. Status 77 tells the caller to skip. The word after the program is given only from here.
if [[ $# -eq 3 ]]; then
    unshare -rn ip link set lo up 2>/dev/null || exit 77
    exec unshare -rn "$0" "$@" isolated
fi
ip link set lo up

for port in 0 2 3; do
    cp empty.pcap "p${port}_in.pcap"
done
# A pipe holds the packets back until the tables are filled.
mkfifo p1_in.pcap
exec 3<>p1_in.pcap
cat empty.pcap >&3
thrift=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
"$1" --use-files 0 -i 0@p0 -i 1@p1 -i 2@p2 -i 3@p3 --thrift-port "$thrift" -L off "$3" >log 2>&1 3>&- &
switch=$!
trap 'kill "$switch" 2>/dev/null || cat log >&2' EXIT

for ((try = 0; try < 600; try++)); do
    kill -0 "$switch"
    if (: <>"/dev/tcp/127.0.0.1/$thrift") 2>/dev/null; then
        break
    fi
    sleep 0.1
done
"$2" --thrift-ip 127.0.0.1 --thrift-port "$thrift" <commands >replies 2>&1 || echo Error >>replies
if grep -E 'Error|Invalid|Unknown' replies; then
    exit 1
fi

ticks() { awk '{ print $14 + $15 }' "/proc/$switch/stat"; }
start=$(ticks)
timeout 300 cat records >&3
exec 3>&-
# It is done when it has neither run nor written for a second.
before=
while now="$(ticks) $(cat p?_out.pcap | wc -c)" && [[ $now != "$before" ]]; do
    before=$now
    sleep 1
    kill -0 "$switch"
done
awk "BEGIN { print ($(ticks) - $start) / $(getconf CLK_TCK) }"
