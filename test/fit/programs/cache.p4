// SPDX-License-Identifier: GPL-2.0-only

// A cache of SIZE keys of 128 bits with values of N words, which answers reads in the switch.
#include "common.p4"
#define WORD(i) bit<32> v##i;
header app_h { bit<8> op; bit<128> name; TIMES(N, WORD) }
HEADERS
struct meta_t { bit<16> slot; bit<8> fresh; }
control Word(inout bit<32> value, in bit<16> slot, in bit<8> op) {
    Register<bit<32>, bit<16>>(SIZE) words;
    RegisterAction<bit<32>, bit<16>, bit<32>>(words) get = {
        void apply(inout bit<32> word, out bit<32> result) { result = word; }
    };
    RegisterAction<bit<32>, bit<16>, bit<32>>(words) put = {
        void apply(inout bit<32> word) { word = value; }
    };
    action read() { value = get.execute(slot); }
    action write() { put.execute(slot); }
    table access {
        key = { op : exact; } actions = { read; write; @defaultonly NoAction; }
        const entries = { 1 : read(); 2 : write(); } const default_action = NoAction; size = 2;
    }
    apply { access.apply(); }
}
INGRESS {
    FORWARDING
    action found(bit<16> slot) { m.slot = slot; }
    table names { key = { h.app.name : exact; } actions = { found; } size = SIZE; }
    Register<bit<8>, bit<16>>(SIZE) fresh;
    RegisterAction<bit<8>, bit<16>, bit<8>>(fresh) check = {
        void apply(inout bit<8> state, out bit<8> result) {
            if (h.app.op != 1) { state = h.app.op; }
            result = state;
        }
    };
#define STORE(i) Word() word##i;
    TIMES(N, STORE)
    action reply() {
        bit<48> mac = h.eth.dst; h.eth.dst = h.eth.src; h.eth.src = mac;
        bit<32> address = h.ip.dst; h.ip.dst = h.ip.src; h.ip.src = address;
    }
    apply {
        if (!h.app.isValid()) {
            h.ip.ttl = h.ip.ttl - 1;
        } else if (names.apply().hit) {
            m.fresh = check.execute(m.slot);
            if (m.fresh == 2) {
#define USE(i) word##i.apply(h.app.v##i, m.slot, h.app.op);
                TIMES(N, USE)
                if (h.app.op == 1) { reply(); }
            }
        }
        forward.apply();
    }
}
#include "frame.p4"
