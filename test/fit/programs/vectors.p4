// SPDX-License-Identifier: GPL-2.0-only

// Adds a row of N weights of BITS bits, chosen by the packet, to its vector, in each of two layers.
#include "common.p4"
#define ELEMENT(i) bit<BITS> x##i;
header app_h { bit<16> row; TIMES(N, ELEMENT) }
HEADERS
struct meta_t { }
control Layer(inout app_h app) {
#define WEIGHT(i) , bit<BITS> w##i
#define ADD(i) app.x##i = app.x##i + w##i;
    action add(bit<16> next TIMES(N, WEIGHT)) { app.row = next; TIMES(N, ADD) }
    table rows { key = { app.row : exact; } actions = { add; } size = SIZE; }
    apply { rows.apply(); }
}
INGRESS {
    FORWARDING
    Layer() first;
    Layer() second;
    apply {
        if (h.app.isValid()) { first.apply(h.app); second.apply(h.app); }
        forward.apply();
    }
}
#include "frame.p4"
