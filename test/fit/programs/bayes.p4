// SPDX-License-Identifier: GPL-2.0-only

// Naive Bayes for two classes: N tables give shares of BITS bits, which are added one after another.
#include "common.p4"
#define FEATURE(i) bit<8> f##i;
header app_h { bit<8> class; TIMES(N, FEATURE) }
HEADERS
#define SHARES(i) bit<BITS> a##i; bit<BITS> b##i;
struct meta_t { bit<BITS> a; bit<BITS> b; bit<BITS> lead; TIMES(N, SHARES) }
INGRESS {
    FORWARDING
#define TABLE(i) \
    action share##i(bit<BITS> a, bit<BITS> b) { m.a##i = a; m.b##i = b; } \
    table feature##i { key = { h.app.f##i : exact; } actions = { share##i; } size = 200; } \
    action add##i() { m.a = m.a + m.a##i; m.b = m.b + m.b##i; }
    TIMES(N, TABLE)
    action compare() { m.lead = m.a - m.b; }
    apply {
        forward.apply();
        if (h.app.isValid()) {
#define LOOK(i) feature##i.apply();
            TIMES(N, LOOK)
#define ADD(i) add##i();
            TIMES(N, ADD)
            compare();
            if (m.lead[BITS - 1:BITS - 1] == 1) { h.app.class = 1; } else { h.app.class = 0; }
        }
    }
}
#include "frame.p4"
