// SPDX-License-Identifier: GPL-2.0-only

// A forest of N trees by encoding: range tables give code words, and a table a tree has LEAVES rows.
#include "common.p4"
header app_h { bit<8> class; }
HEADERS
#define TREE_FIELDS(i) bit<(4 * BITS)> code##i; bit<4> vote##i;
struct meta_t { TIMES(N, TREE_FIELDS) }
INGRESS {
    FORWARDING
#define PARAMETER(i) , bit<BITS> c##i
#define SET0(i) m.code##i[BITS - 1:0] = c##i;
#define SET1(i) m.code##i[2 * BITS - 1:BITS] = c##i;
#define SET2(i) m.code##i[3 * BITS - 1:2 * BITS] = c##i;
#define SET3(i) m.code##i[4 * BITS - 1:3 * BITS] = c##i;
#define FEATURE(f, field) \
    action encode##f(bit<1> unused TIMES(N, PARAMETER)) { TIMES(N, SET##f) } \
    table feature##f { key = { field : range; } actions = { encode##f; } size = 200; }
    FEATURE(0, h.ip.length) FEATURE(1, h.l4.src) FEATURE(2, h.l4.dst) FEATURE(3, h.ip.ttl)
#define TREE(i) \
    action leaf##i(bit<4> class) { m.vote##i = class; } \
    table tree##i { key = { m.code##i : ternary; } actions = { leaf##i; } size = LEAVES; }
    TIMES(N, TREE)
    action decide(bit<8> class) { h.app.class = class; }
#define KEY(i) m.vote##i : exact;
    table votes { key = { TIMES(N, KEY) } actions = { decide; drop; } size = 2048; }
    apply {
        feature0.apply(); feature1.apply(); feature2.apply(); feature3.apply();
#define WALK(i) tree##i.apply();
        TIMES(N, WALK)
        votes.apply();
        forward.apply();
    }
}
#include "frame.p4"
