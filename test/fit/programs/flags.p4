// SPDX-License-Identifier: GPL-2.0-only

// N tables each set BITS bits of a report, which lie side by side in a header.
#include "common.p4"
#define FLAG(i) bit<BITS> flag##i;
header app_h { TIMES(N, FLAG) }
HEADERS
struct meta_t { }
INGRESS {
    FORWARDING
#define TABLE(i) \
    action raise##i(bit<BITS> value) { h.app.flag##i = value; } \
    table watch##i { key = { h.ip.src : exact; } actions = { raise##i; } size = 512; }
    TIMES(N, TABLE)
    apply {
        forward.apply();
#define WATCH(i) watch##i.apply();
        TIMES(N, WATCH)
    }
}
#include "frame.p4"
