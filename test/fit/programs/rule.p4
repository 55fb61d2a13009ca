// SPDX-License-Identifier: GPL-2.0-only

// What surrounds a line of rules.txt, which is BODY here.
#include "common.p4"
#ifndef TYPES
#define TYPES
#endif
#ifndef MORE_META
#define MORE_META
#endif
TYPES
header app_h {
    bit<32> a; bit<32> b; bit<32> c; int<32> i; bit<16> s; bit<16> t; bit<8> x; bit<8> y;
    bit<4> n; bit<4> k; bit<64> q; bit<128> big;
}
HEADERS
struct meta_t { bit<32> a; bit<32> b; bit<16> s; bit<8> x; bit<4> n; bit<48> w; bool flag; MORE_META }
struct pair_t { bit<32> lo; bit<32> hi; }
#define A h.app
#define REG(cell, result, body) Register<cell, bit<16>>(256) r; \
    RegisterAction<cell, bit<16>, result>(r) ra = { void apply(inout cell v, out result o) { body } };
#define WORD(body) REG(bit<32>, bit<32>, body) apply { A.a = ra.execute(A.s); }
#define TABLE(name, field, body) action name##_do(bit<32> p) { body } \
    table name { key = { field : exact; } actions = { name##_do; } }
#define ACTION(body) TABLE(t, A.y, body) apply { t.apply(); }
#define HASH(name, bits) Hash<bit<bits>>(HashAlgorithm_t.CRC32) name;
INGRESS { BODY }
#include "frame.p4"
