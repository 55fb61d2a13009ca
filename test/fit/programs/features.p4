// SPDX-License-Identifier: GPL-2.0-only

// N optional features, each under a condition of its own, with two tables that depend on each other.
#include "common.p4"
#define TAG(i) bit<8> tag##i;
header app_h { TIMES(N, TAG) }
HEADERS
struct meta_t { bit<16> enabled; }
control Feature(in bit<32> address, inout bit<8> tag) {
    bit<16> class;
    action classify(bit<16> value) { class = value; }
    table first { key = { address : exact; } actions = { classify; } default_action = classify(0); }
    action mark(bit<8> value) { tag = value; }
    table second { key = { class : exact; } actions = { mark; } }
    apply { first.apply(); second.apply(); }
}
INGRESS {
    FORWARDING
    action enable(bit<16> mask) { m.enabled = mask; }
    table ports { key = { ig.ingress_port : exact; } actions = { enable; } size = 128; }
#define FEATURE(i) Feature() feature##i;
    TIMES(N, FEATURE)
    apply {
        ports.apply();
#define RUN(i) if (m.enabled[i:i] == 1) { feature##i.apply(h.ip.dst, h.app.tag##i); }
        TIMES(N, RUN)
        forward.apply();
    }
}
#include "frame.p4"
