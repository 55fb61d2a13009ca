// SPDX-License-Identifier: GPL-2.0-only

// A tree by levels: each of N tables picks a feature and a threshold, which the next stage compares.
#include "common.p4"
header app_h { bit<16> class; }
HEADERS
struct meta_t { bit<16> node; bit<16> value; bit<16> threshold; }
control Level(in headers_t h, inout meta_t m) {
    action by_length(bit<16> node, bit<16> t) { m.node = node; m.value = h.ip.length; m.threshold = t; }
    action by_source(bit<16> node, bit<16> t) { m.node = node; m.value = h.l4.src; m.threshold = t; }
    action by_service(bit<16> node, bit<16> t) { m.node = node; m.value = h.l4.dst; m.threshold = t; }
    table nodes {
        key = { m.node : exact; m.value[15:15] : exact; }
        actions = { by_length; by_source; by_service; } size = 1024;
    }
    apply { nodes.apply(); m.value = m.value - m.threshold; }
}
INGRESS {
    FORWARDING
#define LEVEL(i) Level() level##i;
    TIMES(N, LEVEL)
    action decide(bit<16> class) { h.app.class = class; }
    table leaves { key = { m.node : exact; m.value[15:15] : exact; } actions = { decide; drop; } }
    apply {
#define DESCEND(i) level##i.apply(h, m);
        TIMES(N, DESCEND)
        leaves.apply();
        forward.apply();
    }
}
#include "frame.p4"
