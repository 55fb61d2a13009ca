// SPDX-License-Identifier: GPL-2.0-only

// N access lists of SIZE rules each, whose verdicts a last table combines.
#include "common.p4"
header app_h { bit<8> zone; }
HEADERS
#define VERDICT(i) bit<8> verdict##i;
struct meta_t { TIMES(N, VERDICT) }
control List(in headers_t h, out bit<8> verdict) {
    DirectCounter<bit<32>>(CounterType_t.PACKETS) hits;
    action decide(bit<8> value) { verdict = value; hits.count(); }
    table rules {
        key = { h.ip.src : ternary; h.ip.dst : ternary; h.ip.protocol : ternary;
                h.l4.src : ternary; h.l4.dst : ternary; }
        actions = { decide; } default_action = decide(0); counters = hits; size = SIZE;
    }
    apply { rules.apply(); }
}
INGRESS {
    FORWARDING
#define LIST(i) List() list##i;
    TIMES(N, LIST)
#define KEY(i) m.verdict##i : exact;
    table combine { key = { TIMES(N, KEY) } actions = { drop; NoAction; } size = 256; }
    apply {
        forward.apply();
        if (h.l4.isValid()) {
#define LOOK(i) list##i.apply(h, m.verdict##i);
            TIMES(N, LOOK)
            combine.apply();
        }
    }
}
#include "frame.p4"
